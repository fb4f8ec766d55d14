#include "table/identity.h"

#include "base/ascii.h"

static void append_word(char name[TABLE_NAME_CAPACITY], const char *word, size_t length)
{
    const size_t used = strlen(name);
    snprintf(name + used, TABLE_NAME_CAPACITY - used, "%s%.*s", used ? " " : "", (int)length, word);
}

static void append_words(char name[TABLE_NAME_CAPACITY], const char *text)
{
    while (*(text = ascii_skip_blanks(text))) {
        const size_t length = strcspn(text, ASCII_BLANKS);
        append_word(name, text, length);
        text += length;
    }
}

/* Reads only the first processor's record: the kernel makes each on demand, and a node may have hundreds.
 * x86 has a "model name", POWER a "cpu", and Arm only the numbers of its maker and part. */
static void describe_cpu(char cpu[TABLE_NAME_CAPACITY])
{
    FILE *stream = fopen("/proc/cpuinfo", "re");
    if (!stream)
        return;
    char line[256];
    while (fgets(line, sizeof line, stream)) {
        char *value = line;
        const char *key = strsep(&value, ":");
        if (!value)
            continue;
        if (ascii_is_name(key, "CPU implementer"))
            append_words(cpu, "Arm");
        else if (!ascii_is_name(key, "model name") && !ascii_is_name(key, "cpu") &&
                 !ascii_is_name(key, "CPU part"))
            continue;
        append_words(cpu, value);
        if (!ascii_is_name(key, "CPU implementer"))
            break;
    }
    fclose(stream);
}

/* The words up to the first number: "MPICH Version:\t4.0.2\n...", "Open MPI v4.1.4, package: ...". */
static void describe_mpi(const char *text, char name[TABLE_NAME_CAPACITY])
{
    while (*(text += strspn(text, " \t:,")) && !strchr("\r\n", *text)) {
        text += text[0] == 'v' && ascii_is_digit(text[1]);
        const size_t length = strcspn(text, ASCII_BLANKS ":,");
        if (ascii_after(text, "version") != text + length)
            append_word(name, text, length);
        if (ascii_is_digit(*text))
            return;
        text += length;
    }
}

void identity_describe(const char *library_version, struct table_cluster *here)
{
    *here = (struct table_cluster){0};
    describe_cpu(here->cpu);
    describe_mpi(library_version, here->mpi);
}

/* A table may give just the first words: "AMD EPYC 7763" for "AMD EPYC 7763 64-Core Processor". */
static bool field_matches(const char *tuned, const char *here)
{
    char wanted[TABLE_NAME_CAPACITY] = "", found[TABLE_NAME_CAPACITY] = "";
    append_words(wanted, tuned);
    append_words(found, here);
    const char *rest = ascii_after(found, wanted);
    return !*wanted || !*found || (rest && (!*rest || *rest == ' '));
}

const char *identity_mpi_series(const char *mpi, char series[TABLE_NAME_CAPACITY])
{
    *series = '\0';
    append_words(series, mpi);
    char *blank = strrchr(series, ' '), *end = blank ? blank + 1 + strspn(blank + 1, ASCII_DIGITS) : series;
    if (*end == '.')
        end[1 + strspn(end + 1, ASCII_DIGITS)] = '\0';
    return series;
}

static bool differs(const char *how, const char *tuned, const char *here, const char *advice,
                    struct error *error)
{
    error_format(error, "tuned %s %s, but this is %s; tune again %s", how, tuned, here, advice);
    ascii_make_printable(error->message);
    return false;
}

bool identity_matches(const struct table_cluster *tuned, const struct table_cluster *here,
                      struct error *error)
{
    char wanted[TABLE_NAME_CAPACITY], found[TABLE_NAME_CAPACITY];
    if (!field_matches(identity_mpi_series(tuned->mpi, wanted), identity_mpi_series(here->mpi, found)))
        return differs("for", tuned->mpi, here->mpi, "with this MPI", error);
    return field_matches(tuned->cpu, here->cpu) ||
           differs("on", tuned->cpu, here->cpu, "on this machine", error);
}

bool identity_is_current(const struct table_cluster *tuned, const struct table_cluster *here,
                         struct error *error)
{
    char series[TABLE_NAME_CAPACITY];
    return identity_matches(tuned, here, error) &&
           (field_matches(tuned->mpi, here->mpi) ||
            field_matches(tuned->mpi, identity_mpi_series(here->mpi, series)) ||
            differs("for", tuned->mpi, here->mpi, "with this MPI (until then, jobs keep the table)", error));
}

static void keep_letters_and_digits(const char *text, char kept[TABLE_NAME_CAPACITY])
{
    size_t length = 0;
    for (; *text && length + 1 < TABLE_NAME_CAPACITY; text++)
        if (ascii_after(text, "(r)") || ascii_after(text, "(tm)"))
            text = strchr(text, ')');
        else if (strchr(ASCII_LETTERS ASCII_DIGITS ".", *text))
            kept[length++] = ascii_lower(*text);
    kept[length] = '\0';
}

bool identity_is_selected(const char *name, const char *typed)
{
    char whole[TABLE_NAME_CAPACITY], part[TABLE_NAME_CAPACITY];
    keep_letters_and_digits(name, whole);
    keep_letters_and_digits(typed, part);
    return *part && strstr(whole, part);
}
