# The style sheet and the script, as lists of bytes for page.c to include.
page.o: page.css.bytes page.js.bytes

%.bytes: %
	od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' >$@
