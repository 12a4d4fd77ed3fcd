# Builds @NAME@.so from the C files here and in common/. A file build.mk may add flags and rules.
export TALWEG_INCLUDE ?= @INCLUDE@
export TALWEG_KIT ?= @KIT@
CFLAGS ?= -O3 -g -Wall -Wextra

# With -O3, these are the built-in plugins' flags, which give the same numbers at the same speed.
COMPILE = $(CC) -std=c11 @FLAGS@ -fopenmp -fPIC \
	-fvisibility=hidden -iquote . -I"$$TALWEG_INCLUDE" $(CPPFLAGS) $(CFLAGS)
# The linker takes only what the plugin uses, of the kit and of these.
LIBRARIES = @LIBRARIES@

SOURCES = $(sort $(wildcard *.c common/*.c))
# A layer or a loss is compiled a second time, for float32.
SINGLE := $(shell grep -lE '^TW_(LAYER|LOSS)_FUNCTIONS' $(SOURCES))
OBJECTS = $(SOURCES:.c=.o) $(SINGLE:.c=-f32.o)
SETTINGS = Makefile $(wildcard build.mk)

.SUFFIXES:
.DELETE_ON_ERROR:

@NAME@.so: $(OBJECTS)
	$(CC) $(CFLAGS) -shared -Wl,--no-undefined,--as-needed $(LDFLAGS) -o $@ $(OBJECTS) \
		"$$TALWEG_KIT" $(LIBRARIES) $(LDLIBS)

%-f32.o: %.c $(SETTINGS)
	$(COMPILE) -DTW_SINGLE -MMD -MP -c -o $@ $<

%.o: %.c $(SETTINGS)
	$(COMPILE) -MMD -MP -c -o $@ $<

.PHONY: clean
clean:
	rm -f @NAME@.so $(OBJECTS) $(OBJECTS:.o=.d)

-include $(wildcard build.mk $(OBJECTS:.o=.d))
