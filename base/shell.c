#include "base/shell.h"

#include "base/ascii.h"

void shell_quote(const char *word, FILE *stream)
{
    fputc('\'', stream);
    for (; *word; word++)
        if (*word == '\'')
            fputs("'\\''", stream);
        else
            fputc(*word, stream);
    fputc('\'', stream);
}

void shell_quote_if_needed(const char *word, FILE *stream)
{
    if (*word && !word[strspn(word, ASCII_LETTERS ASCII_DIGITS "/._-+")])
        fputs(word, stream);
    else
        shell_quote(word, stream);
}
