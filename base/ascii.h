/* Character and string tests that ignore the locale. <ctype.h> and strcasecmp follow the application's
 * locale, in which "I" need not be the capital of "i". */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#define ASCII_BLANKS " \t\r\n"
#define ASCII_DIGITS "0123456789"
#define ASCII_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

static inline bool ascii_is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static inline char ascii_lower(char character)
{
    return (char)(character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character);
}

static inline const char *ascii_skip_blanks(const char *text)
{
    return text + strspn(text, ASCII_BLANKS);
}

/* If `text` starts with `prefix`, ignoring case, returns the rest of it; otherwise NULL. */
static inline const char *ascii_after(const char *text, const char *prefix)
{
    for (; *prefix; text++, prefix++)
        if (ascii_lower(*text) != ascii_lower(*prefix))
            return NULL;
    return text;
}

/* Whether `text` equals `name`, ignoring case and surrounding blanks. */
static inline bool ascii_is_name(const char *text, const char *name)
{
    const char *rest = ascii_after(ascii_skip_blanks(text), name);
    return rest && !*ascii_skip_blanks(rest);
}

/* Turns control characters into blanks, so that text from a file stays on one line and moves no cursor. */
static inline void ascii_make_printable(char *text)
{
    for (; *text; text++)
        if ((unsigned char)*text < ' ' || *text == '\x7f')
            *text = ' ';
}
