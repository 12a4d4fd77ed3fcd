CPPFLAGS += $(shell pkg-config --cflags ipopt)
LDLIBS += $(shell pkg-config --libs ipopt) -pthread
