#include "tui/keymap.h"

static struct error *show_help(const struct binding *const *tables, struct screen *screen)
{
	AUTO_TEXT help = { 0 };

	for (; *tables; tables++) {
		for (const struct binding *binding = *tables; binding->label; binding++)
			text_printf(&help, "%s\t%s\n", binding->label, binding->help);
		text_add_char(&help, '\n');
	}
	text_add(&help, "? h F1\tshow this help\n");
	TRY(text_status(&help));
	return dialog_read(screen, "Keys", text_string(&help));
}

struct error *keymap_obey(const struct binding *const *tables, struct screen *screen, int key,
			  void *context)
{
	if (key == '?' || key == 'h' || key == PRESS_F1)
		return show_help(tables, screen);
	for (; *tables; tables++)
		for (const struct binding *binding = *tables; binding->label; binding++)
			for (size_t i = 0; i < COUNT_OF(binding->keys) && binding->keys[i]; i++)
				if (binding->keys[i] == key)
					return binding->act(context, key);
	return NULL;
}
