#include "base/units.h"
#include "base/quantity.h"
#include "table/choice.h"
#include "table/collective.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define COUNT(array) (sizeof array / sizeof *array)

static struct error error;

static size_t bytes_of(const char *text)
{
    size_t bytes = 1;
    if (!units_parse_bytes(text, &bytes, &error))
        fail_msg("%s", error.message);
    return bytes;
}

static void every_spelling_of_a_size_means_the_same(void **state)
{
    (void)state;
    const char *const spellings[] = {"65536",     "64K",  "64k",     "64KiB",  "64 kb",
                                     " 64KB\r\n", "64Ki", "0.0625M", "65536B", "65536 bytes",
                                     "65536.0",   "+64K", "065536"};
    for (size_t index = 0; index < COUNT(spellings); index++)
        assert_int_equal(bytes_of(spellings[index]), 65536);
    assert_int_equal(bytes_of("0"), 0);
    assert_int_equal(bytes_of(".5G"), 1 << 29);
    assert_int_equal(bytes_of("0.1K"), 102);
    assert_int_equal(bytes_of("18446744073709551615"), SIZE_MAX);
}

static void an_unclear_or_impossible_size_is_refused_and_quoted(void **state)
{
    (void)state;
    const char *const texts[] = {
        "",          "K",    "-1",  "1.5",  "4.000",  "65,536", "1,5M",
        "64X",       "64KK", "1e6", "0x10", "64 B K", "1..5K",  "18446744073709551616",
        "16777216T", "nan"};
    for (size_t index = 0; index < COUNT(texts); index++) {
        size_t bytes = 7;
        assert_false(units_parse_bytes(texts[index], &bytes, &error));
        assert_non_null(strstr(error.message, texts[index]));
        assert_int_equal(bytes, 7);
    }
}

static void a_formatted_size_is_short_and_reads_back_exactly(void **state)
{
    (void)state;
    char text[UNITS_TEXT_CAPACITY];
    assert_string_equal(units_format_bytes(0, text), "0B");
    assert_string_equal(units_format_bytes(65536, text), "64KiB");
    assert_string_equal(units_format_bytes(65537, text), "65537B");
    for (int shift = 0; shift < 64; shift++)
        for (size_t bytes = ((size_t)1 << shift) - 1; bytes <= ((size_t)1 << shift) + 1; bytes++)
            assert_int_equal(bytes_of(units_format_bytes(bytes, text)), bytes);
}

static void a_count_must_be_whole_and_in_range(void **state)
{
    (void)state;
    long count;
    assert_true(units_parse_count(" 12 ", 1, 12, &count, &error) && count == 12);
    assert_true(units_parse_count("-3", -5, 5, &count, &error) && count == -3);
    const char *const texts[] = {"", "0", "13", "-1", "1.5", "4.000", "2x", "1 2", "99999999999999999999999"};
    for (size_t index = 0; index < COUNT(texts); index++)
        assert_false(units_parse_count(texts[index], 1, 12, &count, &error));
}

static void durations_add_up_their_parts(void **state)
{
    (void)state;
    const char *const same[] = {"5400",   "5400s",         "90m",     "90 min",   "1.5h",   "1h30m",
                                "1H 30M", "1 hour 1800 s", "1:30:00", "00:90:00", "0-1:30", "0-01:30:00"};
    double seconds;
    for (size_t index = 0; index < COUNT(same); index++)
        assert_true(units_parse_seconds(same[index], &seconds, &error) && seconds == 5400);
    const char *const unclear[] = {"",    "m",    "-1s",     "1h30", "10x",     "1:30",
                                   "inf", "1::0", "1:0:0:0", "1-",   "1:0:0-1", "1-0:0:0:0"};
    for (size_t index = 0; index < COUNT(unclear); index++)
        assert_false(units_parse_seconds(unclear[index], &seconds, &error));
}

static void times_are_rounded_for_people(void **state)
{
    (void)state;
    const struct {
        double seconds;
        const char *text;
    } cases[] = {{0, "0 s"},   {85e-9, "85 ns"}, {1.254e-6, "1.25 us"}, {999.7e-6, "1 ms"},
                 {42, "42 s"}, {59.7, "1m00s"},  {190, "3m10s"},        {7199, "2h00m"}};
    for (size_t index = 0; index < COUNT(cases); index++)
        assert_string_equal(QUANTITY_TEXT(QUANTITY_SECONDS, cases[index].seconds), cases[index].text);
}

static void a_choice_has_one_form_however_it_is_typed(void **state)
{
    (void)state;
    struct choice typed, plain;
    char text[CHOICE_TEXT_CAPACITY];
    assert_true(choice_parse(" Chain : WINDOW = 4:chunk=65536 ", &typed, &error));
    assert_string_equal(choice_format(&typed, text), "chain:chunk=64KiB:window=4");
    assert_true(choice_parse(text, &plain, &error));
    assert_string_equal(plain.algorithm, typed.algorithm);
    assert_memory_equal(&plain.parameters, &typed.parameters, sizeof typed.parameters);
    assert_true(choice_parse("chain", &plain, &error));
    assert_memory_not_equal(&plain.parameters, &typed.parameters, sizeof typed.parameters);
    assert_true(choice_parse("NATIVE", &plain, &error) && choice_is_native(&plain));
}

static void a_malformed_choice_is_refused(void **state)
{
    (void)state;
    const char *const texts[] = {"",
                                 ":radix=2",
                                 "two words",
                                 "a:",
                                 "a:radix",
                                 "a:radix=0",
                                 "a:chunk=0",
                                 "a:radix=2K",
                                 "a:size=1",
                                 "a:radix=2:radix=3",
                                 "a_name_of_thirty_two_characters_"};
    struct choice choice;
    for (size_t index = 0; index < COUNT(texts); index++)
        assert_false(choice_parse(texts[index], &choice, &error));
}

static void a_collective_is_known_with_or_without_its_prefix(void **state)
{
    (void)state;
    enum collective collective;
    assert_true(collective_parse(" MPI_AllReduce ", &collective) && collective == COLLECTIVE_ALLREDUCE);
    assert_true(collective_parse("alltoallv", &collective) && collective == COLLECTIVE_ALLTOALLV);
    assert_false(collective_parse("alltoallx", &collective));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_of_a_size_means_the_same),
        cmocka_unit_test(an_unclear_or_impossible_size_is_refused_and_quoted),
        cmocka_unit_test(a_formatted_size_is_short_and_reads_back_exactly),
        cmocka_unit_test(a_count_must_be_whole_and_in_range),
        cmocka_unit_test(durations_add_up_their_parts),
        cmocka_unit_test(times_are_rounded_for_people),
        cmocka_unit_test(a_choice_has_one_form_however_it_is_typed),
        cmocka_unit_test(a_malformed_choice_is_refused),
        cmocka_unit_test(a_collective_is_known_with_or_without_its_prefix),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
