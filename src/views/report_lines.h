/* The text of a table's column titles and of its rows. */
#pragma once

#include "views/report_table.h"

void table_add_titles(struct text *out, const struct table *table);
void table_add_line(struct text *out, const struct table *table, const struct table_line *line);
