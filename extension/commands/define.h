/*
 * define.h
 *		Stores the arguments of create_sink and alter_sink.
 *
 * The result is locked exclusively.  Whether its mapping compiles is for the caller to try.
 */
#ifndef LWW_DEFINE_H
#define LWW_DEFINE_H

#include "catalog/sink.h"

extern Sink *sink_define(FunctionCallInfo fcinfo);
extern Sink *sink_redefine(FunctionCallInfo fcinfo, const Sink *old);

#endif
