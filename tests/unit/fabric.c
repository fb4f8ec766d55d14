#include "base/file.h"
#include "fabric/builder.h"
#include "fabric/image.h"
#include "tests/support/fabrics.h"

static const char *name_found(const struct fabric *fabric, const char *name)
{
    const int host = fabric_find_name(fabric, name);
    return host == FABRIC_NONE ? "none" : fabric->nodes[host].name;
}

static void hosts_are_found_by_short_or_qualified_name_unless_ambiguous(void **state)
{
    (void)state;
    struct fabric *fabric =
        fabric_from("SwitchName=s Nodes=n1,n10,n2.a.org,n3.a.org,n3.b.org,n2-ib,up,UP", NULL);
    const char *const cases[][2] = {
        {"n1", "n1"},         {"N1", "n1"},         {"n1.a.org", "n1"},   {"n1.", "n1"},
        {"n2", "n2.a.org"},   {"n2.a", "n2.a.org"}, {"n2.b.org", "none"}, {"n3", "none"},
        {"n3.b", "n3.b.org"}, {"n", "none"},        {"n100", "none"},     {"", "none"},
        {"UP", "UP"},         {"up", "up"},         {"Up", "none"},       {"s", "none"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_string_equal(name_found(fabric, cases[i][0]), cases[i][1]);
    fabric_free(fabric);
}

static void a_guid_of_any_rail_outranks_the_name(void **state)
{
    (void)state;
    struct fabric *fabric = loaded_fabric(SAMPLE_RECORDS, NULL);
    const int n1 = fabric_find_name(fabric, "n1"), n3 = fabric_find_name(fabric, "n3");
    assert_int_equal(fabric_find_host(fabric, (uint64_t[]){0x999, 0x41}, 2, "n3"), n1);
    assert_int_equal(fabric_find_host(fabric, (uint64_t[]){0x999, 0}, 2, "n3"), n3);
    assert_int_equal(fabric_find_name(fabric, "0x31"), n3);
    assert_int_equal(fabric_find_guid(fabric, 0x90), FABRIC_NONE);
    assert_string_equal(fabric->nodes[fabric_leaf(fabric, n1)].name, "leaf1");
    fabric_free(fabric);
}

static void a_path_follows_the_forwarding_tables(void **state)
{
    (void)state;
    struct fabric *fabric = loaded_fabric(SAMPLE_RECORDS, SAMPLE_ROUTES);
    int ports[FABRIC_PATH_CAPACITY];
    assert_int_equal(
        fabric_path(fabric, fabric_find_name(fabric, "n3"), fabric_find_name(fabric, "n2"), ports), 4);
    const char *const nodes[] = {"n3", "leaf2", "spine", "leaf1"};
    const int numbers[] = {1, 5, 1, 2};
    for (int i = 0; i < 4; i++) {
        assert_string_equal(fabric->nodes[fabric->ports[ports[i]].node].name, nodes[i]);
        assert_int_equal(fabric->ports[ports[i]].number, numbers[i]);
    }
    assert_int_equal(fabric_unroutable_pairs(fabric), 0);
    fabric_free(fabric);
}

static void a_routing_loop_gives_no_path(void **state)
{
    (void)state;
    struct fabric *fabric = loaded_fabric(SAMPLE_RECORDS, SAMPLE_ROUTES);
    const int n2 = fabric_find_name(fabric, "n2"), spine = fabric_find_switch(fabric, 0x300);
    int ports[FABRIC_PATH_CAPACITY];
    assert_true(fabric_set_route(fabric, spine, fabric->nodes[n2].first_port, 2, &(struct error){0}));
    assert_int_equal(fabric_path(fabric, fabric_find_name(fabric, "n3"), n2, ports), 0);
    assert_int_equal(fabric_unroutable_pairs(fabric), 2);
    fabric_free(fabric);
}

static void positions_keep_each_subtree_together(void **state)
{
    (void)state;
    struct fabric *fabric =
        fabric_from("SwitchName=a Nodes=n1,n5\nSwitchName=b Nodes=n2\nSwitchName=c Nodes=n3\n"
                    "SwitchName=d Nodes=n4\nSwitchName=p Switches=a,c\n"
                    "SwitchName=q Switches=b,d\nSwitchName=top Switches=p,q",
                    NULL);
    const char *const order[] = {"n1", "n5", "n3", "n2", "n4"};
    for (int i = 0; i < 5; i++)
        assert_int_equal(fabric->nodes[fabric_find_name(fabric, order[i])].position, i);
    assert_int_equal(fabric->nodes[fabric->switch_count - 1].level, 3);
    fabric_free(fabric);
}

static void the_released_file_format_still_loads(void **state)
{
    (void)state;
    assert_same_fabric(loaded_fabric(SAMPLE_SAVED, NULL), loaded_fabric(SAMPLE_RECORDS, SAMPLE_ROUTES));
}

static void an_image_opens_at_any_address_as_the_same_fabric(void **state)
{
    (void)state;
    struct fabric *fabric = loaded_fabric(SAMPLE_RECORDS, SAMPLE_ROUTES);
    size_t bytes;
    char *image = fabric_image_create(fabric, &bytes), *moved = memcpy(malloc(bytes), image, bytes);
    free(image);
    struct fabric *opened = fabric_image_open(moved);
    assert_int_equal(fabric_find_name(opened, "n3"), fabric_find_name(fabric, "n3"));
    assert_int_equal(fabric_unroutable_pairs(opened), fabric_unroutable_pairs(fabric));
    assert_same_fabric(opened, fabric);
    free(moved);
}

static void a_fabric_file_cut_short_anywhere_is_refused(void **state)
{
    (void)state;
    char *text;
    size_t length;
    struct error error;
    struct fabric *fabric = NULL;
    assert_true(file_read(SAMPLE_SAVED, SIZE_MAX / 2, &text, &length, &error));
    for (size_t kept = 0; kept < length - 1; kept++) {
        assert_false(fabric_parse(text, kept, "cut", &fabric, &error));
        assert_contains(error.message, "cut:");
        assert_null(fabric);
    }
    free(text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hosts_are_found_by_short_or_qualified_name_unless_ambiguous),
        cmocka_unit_test(a_guid_of_any_rail_outranks_the_name),
        cmocka_unit_test(a_path_follows_the_forwarding_tables),
        cmocka_unit_test(a_routing_loop_gives_no_path),
        cmocka_unit_test(positions_keep_each_subtree_together),
        cmocka_unit_test(the_released_file_format_still_loads),
        cmocka_unit_test(an_image_opens_at_any_address_as_the_same_fabric),
        cmocka_unit_test(a_fabric_file_cut_short_anywhere_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
