CPPFLAGS += $(shell pkg-config --cflags nlopt)
LDLIBS += $(shell pkg-config --libs nlopt)
