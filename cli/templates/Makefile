# A plugin links against nothing of talweg's; it needs only the folder that holds talweg/plugin.h.
export TALWEG_INCLUDE ?= @INCLUDE@
CFLAGS ?= -O2 -g -Wall -Wextra
COMPILE = $(CC) -I"$$TALWEG_INCLUDE" $(CPPFLAGS) $(CFLAGS) -fPIC -fvisibility=hidden

# Layers and losses are compiled a second time, for float32.
SINGLE = @SINGLE@

mine.so: mine.c $(SINGLE) Makefile
	$(COMPILE) -shared -Wl,--no-undefined $(LDFLAGS) -o $@ mine.c $(SINGLE) $(LDLIBS) -lm

%-f32.o: %.c Makefile
	$(COMPILE) -DTW_SINGLE -c -o $@ $<

.PHONY: clean
clean:
	rm -f mine.so $(SINGLE)
