# lww_relay is a client program, so PGXS builds it apart from the extension.
PROGRAM = lww_relay
PGFILEDESC = "lww_relay - feeds an lww_sink from RabbitMQ, Pulsar, SQS or a file"
OBJS = batch.o database.o input_file.o input_sqs.o kcat.o main.o message.o options.o relay.o report.o schemes.o stop.o

PG_CONFIG ?= pg_config
LWW_VERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" ../../extension/lww_sink.control)
has_header = $(shell $(CC) $(PG_CPPFLAGS) -E -include $(1) -xc /dev/null >/dev/null 2>&1 && echo yes)

PG_CPPFLAGS = -I../../extension -I$(shell $(PG_CONFIG) --includedir) -DLWW_VERSION='"$(LWW_VERSION)"'
PG_LIBS_INTERNAL = $(PULSAR_LIBDIR) $(libpq_pgport)
PG_LIBS = -ljson-c -lcurl

# PULSAR_PREFIX is for a client that is installed outside the compiler's paths.  It may bring its
# own OpenSSL and libcurl, which all our libraries must then use.  Only an old-style rpath does that.
ifdef PULSAR_PREFIX
PG_CPPFLAGS += -idirafter $(PULSAR_PREFIX)/include
PULSAR_LIBDIR = -L$(PULSAR_PREFIX)/lib
override LDFLAGS_EX += -Wl,-rpath,$(PULSAR_PREFIX)/lib,--disable-new-dtags
endif

ifeq ($(call has_header,amqp.h),yes)
OBJS += input_amqp.o
CLIENTS += -DHAVE_AMQP
PG_LIBS += -lrabbitmq -lssl
endif
ifeq ($(call has_header,pulsar/c/client.h),yes)
OBJS += input_pulsar.o
CLIENTS += -DHAVE_PULSAR
PG_LIBS += -lpulsar -pthread
endif
PG_CPPFLAGS += $(CLIENTS)

EXTRA_CLEAN = .clients input_amqp.o input_pulsar.o
override with_llvm = no

ifeq ($(call has_header,json-c/json.h),yes)
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)
else
all install uninstall clean:
	@echo "lww_relay is left out, since it needs json-c."
endif

# The rest of what the server links with is of no use here, and its development files may be missing.
LIBS = -lpgfeutils -lpgcommon -lpgport -lm

# A client that has been installed since the last build must be noticed.
$(shell echo '$(CLIENTS)' | cmp -s - .clients || echo '$(CLIENTS)' >.clients)
$(OBJS): $(wildcard *.h) .clients

.PHONY: tidy
tidy: $(OBJS:.o=.c.tidy)
%.c.tidy:
	clang-tidy --quiet $*.c -- $(CPPFLAGS) $(TIDY_FLAGS)
