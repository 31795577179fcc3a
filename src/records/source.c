#include "records/source.h"

#include <inttypes.h>

struct error *origin_blame(struct origin origin, struct error *error)
{
	return error_add_context(error, "%s: %s offset 0x%" PRIx64, origin.path,
				 origin.is_unpacked ? "in the compressed record at" : "at",
				 origin.offset);
}
