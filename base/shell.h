/* Quoting for POSIX shells. */
#pragma once

#include <stdio.h>

/* Writes `word` in single quotes, so that a shell reads it back as one word whatever it contains. */
void shell_quote(const char *word, FILE *stream);

/* Like shell_quote, but leaves the quotes out if no character of `word` is special to a shell. */
void shell_quote_if_needed(const char *word, FILE *stream);
