#include "views/script_branches.h"

#include "machine/addresses.h"

/* The longest entry of plain addresses, with room for stores that overshoot. */
enum {
	LONGEST_ENTRY = 128,
};

static inline char *put_address(char *out, uint64_t address)
{
	const size_t zeros = (size_t)__builtin_clzll(address | 1) / 4;
	char digits[2 * HEX_WORD_WIDTH] = { 0 };

	format_hex_word(digits, address);
	out[0] = '0';
	out[1] = 'x';
	memcpy(out + 2, digits + zeros, HEX_WORD_WIDTH);
	return out + 2 + HEX_WORD_WIDTH - zeros;
}

/* "/P/-/-/4/CALL/- " */
static inline char *put_flags(char *out, const struct branch *branch)
{
	*out++ = '/';
	*out++ = (char)(branch->predicted ? 'P' : branch->mispredicted ? 'M' : '-');
	*out = 'N';
	out += branch->not_taken;
	memcpy(out, "/-/-/", sizeof("/-/-/"));
	out[1] = branch->in_transaction ? 'X' : '-';
	out[3] = branch->aborted ? 'A' : '-';
	out += strlen("/-/-/") + count_digits(branch->cycles);
	format_decimal_before(out, branch->cycles);
	*out++ = '/';
	if (branch->type)
		out = stpcpy(out, branch_type_name(branch));
	*out++ = '/';
	if (branch->speculation)
		out = stpcpy(out, branch_speculation_name(branch));
	else
		*out++ = '-';
	*out++ = ' ';
	return out;
}

/* What AutoFDO and BOLT read, by the hundred million. */
static struct error *add_plain(struct text *out, const struct branch_stack *stack)
{
	if (!text_reserve(out, stack->count * LONGEST_ENTRY))
		return text_status(out);

	char *end = out->chars + out->length;

	for (size_t i = 0; i < stack->count; i++) {
		const struct branch branch = branch_stack_at(stack, i);

		*end++ = ' ';
		end = put_address(end, branch.from);
		*end++ = '/';
		end = put_flags(put_address(end, branch.to), &branch);
	}
	out->length = (size_t)(end - out->chars);
	return NULL;
}

static struct error *add_end(struct code_printer *printer, struct text *out, uint64_t fields,
			     const struct scene *scene, uint64_t address)
{
	if (fields & BIT(FIELD_BRSTACK)) {
		text_add(out, "0x");
		text_add_hex(out, address, 0);
	}
	return code_add_branch_end(
		printer, out, fields,
		branch_address(&printer->locator, printer->machine, scene, address));
}

/* `fields` has just one of the three forms. */
static struct error *add_named(struct code_printer *printer, struct text *out, uint64_t fields,
			       const struct branch_stack *stack, const struct scene *scene)
{
	for (size_t i = 0; i < stack->count; i++) {
		const struct branch branch = branch_stack_at(stack, i);
		char flags[LONGEST_ENTRY];

		text_add(out, fields & BIT(FIELD_BRSTACKSYM) ? "" : " ");
		TRY(add_end(printer, out, fields, scene, branch.from));
		text_add_char(out, '/');
		TRY(add_end(printer, out, fields, scene, branch.to));
		text_add_bytes(out, flags, (size_t)(put_flags(flags, &branch) - flags));
	}
	return NULL;
}

struct error *script_add_branches(struct code_printer *printer, struct text *out, uint64_t fields,
				  const struct branch_stack *stack, const struct scene *scene)
{
	for (enum script_field form = FIELD_BRSTACK; form <= FIELD_BRSTACKOFF; form++) {
		if (!(fields & BIT(form)))
			continue;
		if (form == FIELD_BRSTACK && !(fields & BIT(FIELD_DSO)))
			TRY(add_plain(out, stack));
		else
			TRY(add_named(printer, out, (fields & ~BRANCH_FIELDS) | BIT(form), stack,
				      scene));
	}
	return NULL;
}
