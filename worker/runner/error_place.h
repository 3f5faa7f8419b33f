/*
 * error_place.h
 *		Words an error for lww.status, with the record and the column at which it was raised.
 */
#ifndef LWW_ERROR_PLACE_H
#define LWW_ERROR_PLACE_H

extern char *describe_with_place(const ErrorData *error);

#endif
