/* Reading a mapped file past its end is fatal, and `cp` over a program truncates it first. */
#pragma once

/* From now on, what is gone of any mapped file reads as zeros, like any other damage. */
void survive_truncated_files(void);
