#include "machine/addresses.h"

/*
 * A program's variables lie where its headers say, even where the kernel reported anonymous memory
 * for the zeroed ones, or where only code mappings were recorded.
 */
static struct location locate_past_file(const struct machine *machine, uint32_t space,
					uint64_t boundary, uint64_t address)
{
	const struct location nowhere = { NULL, address };
	const struct mapping *before =
		boundary ? spaces_find(&machine->spaces, space, boundary - 1).mapping : NULL;

	if (!before || object_kind(before->object) != OBJECT_FILE)
		return nowhere;

	struct object *object = before->object;
	const uint64_t linked = object_link_address(object, before->start - before->bias) +
				(address - before->start);
	const uint64_t offset = object_offset_of(object, linked);

	if (object_link_address(object, offset) != linked ||
	    !object_find_symbol(object, offset).symbol)
		return nowhere;
	return (struct location){ object, offset };
}

struct location machine_locate_data(const struct machine *machine, const struct scene *scene,
				    uint64_t address)
{
	const struct extent extent = spaces_find(&machine->spaces, scene->user_space, address);
	const struct mapping *mapping = extent.mapping;

	if (!mapping || mapping->is_anonymous) {
		const struct location variable =
			locate_past_file(machine, scene->user_space,
					 mapping ? mapping->start : extent.start, address);

		if (variable.object)
			return variable;
	}
	if (mapping)
		return (struct location){ mapping->object, address - mapping->bias };
	return machine_locate(machine, scene->kernel_space, address);
}
