/* Gathers what names an object's code, wherever it was found, for use on another machine. */
#pragma once

#include "object/object.h"
#include "object/store.h"

enum export_outcome {
	EXPORT_DONE,
	EXPORT_NOTHING, /* it has no names here either, or needs no file for them */
	EXPORT_NO_ID,	/* the recording has no id by which a copy could be found */
};

/* The file by which a cache would name the object. Its id has the size 0 if there can be none. */
struct store_item object_store_item(const struct object *object);
FALLIBLE object_export(struct object *object, struct store *store, enum export_outcome *outcome);
