#include "fabric/hostlist.h"
#include "tests/support/fabrics.h"

#include <stdio.h>

enum { JOINED_CAPACITY = 256 };

static bool join(const char *name, void *context, struct error *error)
{
    (void)error;
    char *joined = context;
    snprintf(joined + strlen(joined), JOINED_CAPACITY - strlen(joined), "%s ", name);
    return true;
}

static void lists_expand_in_order_with_their_padding(void **state)
{
    (void)state;
    const char *const cases[][2] = {{"", ""},
                                    {"a,b c", "a b c "},
                                    {"n[8-10]", "n8 n9 n10 "},
                                    {"n[008-010,1]", "n008 n009 n010 n1 "},
                                    {"r[1-2]n[0, 5]-ib,x", "r1n0-ib r1n5-ib r2n0-ib r2n5-ib x "},
                                    {"[1-2].example.org", "1.example.org 2.example.org "}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char joined[JOINED_CAPACITY] = "";
        assert_true(hostlist_expand(scan_of(cases[i][0]), join, joined, &(struct error){0}));
        assert_string_equal(joined, cases[i][1]);
    }
}

static void a_bad_or_huge_list_is_refused_before_any_name_is_visited(void **state)
{
    (void)state;
    char long_name[FABRIC_NAME_CAPACITY + 1];
    snprintf(long_name, sizeof long_name, "%0*d", FABRIC_NAME_CAPACITY, 0);
    const char *const cases[][2] = {{"a,n[1-2", "lacks its ']'"},
                                    {"a,n[]", "expected numbers"},
                                    {"a,n[b-c]", "expected numbers"},
                                    {"a,n[1-99999999999999999999]", "each below"},
                                    {"a,n[3-1]", "runs backwards"},
                                    {"a,n1]", "no place in a host name"},
                                    {"a,n[0-262143]", "limit of 262144 names"},
                                    {"a[1-99999]b[1-99999]c[1-99999]d[1-99999]", "limit of 262144 names"},
                                    {long_name, "limit of 255 characters"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char joined[JOINED_CAPACITY] = "";
        struct error error;
        assert_false(hostlist_expand(scan_of(cases[i][0]), join, joined, &error));
        assert_contains(error.message, cases[i][1]);
        assert_string_equal(joined, "");
    }
}

static void launchers_host_files_give_each_host_once(void **state)
{
    (void)state;
    char text[] = "# job\r\nb:4\r\na slots=2 max_slots=4\r\n\r\nb\r\n\x1b[01;31mc[1-2]\x1b[0m\xc2\xa0"
                  "d # spare";
    char joined[JOINED_CAPACITY] = "";
    struct hostlist hosts;
    struct error error;
    assert_true(hostlist_parse_file(scan_tidy(text, strlen(text)), "h", &hosts, &error));
    for (int i = 0; i < hosts.count; i++)
        join(hosts.names[i], joined, &error);
    assert_string_equal(joined, "b a c1 c2 d ");
    hostlist_free(&hosts);
    assert_false(hostlist_parse_file(scan_of("a[1-200000]\na[1-200000]\n"), "h", &hosts, &error));
    assert_contains(error.message, "h:2: 'a[1-200000]' takes the lists past the limit");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists_expand_in_order_with_their_padding),
        cmocka_unit_test(a_bad_or_huge_list_is_refused_before_any_name_is_visited),
        cmocka_unit_test(launchers_host_files_give_each_host_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
