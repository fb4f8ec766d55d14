/* Ports as the kernel's files describe them. */
#include "probe/node/sysfs.h"

#include "base/file.h"
#include "tests/support/scratch_folder.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static void put(const char *path, const char *text)
{
    assert_true(file_replace_text(path, text, strlen(text), &(struct error){0}));
}

static void the_kernels_rate_corrects_that_of_verbs(void **state)
{
    (void)state;
    const struct {
        const char *text;
        int megabits;
    } cases[] = {
        {"800 Gb/sec (4X XDR)\n", 800000}, {"40 Gb/sec (4X QDR)\n", 32000}, {"10 Gb/sec (4X)\n", 7}, {"", 7}};
    free(file_make_folder("ports/2", &(struct error){0}));
    for (size_t index = 0; index < sizeof cases / sizeof *cases; index++) {
        struct node_port port = {.number = 2, .megabits = 7};
        put("ports/2/rate", cases[index].text);
        sysfs_read_rdma_rate(".", &port);
        assert_int_equal(port.megabits, cases[index].megabits);
    }
}

static void an_interface_gives_its_state_and_rate(void **state)
{
    (void)state;
    for (int is_up = 0; is_up < 2; is_up++) {
        struct node_port port = {0};
        put("operstate", is_up ? "up\n" : "down\n");
        put("speed", is_up ? "200000\n" : "-1\n");
        sysfs_read_interface(".", &port);
        assert_int_equal(node_port_is_active(&port), is_up);
        assert_int_equal(port.megabits, is_up ? 200000 : 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_folder_test(the_kernels_rate_corrects_that_of_verbs),
        scratch_folder_test(an_interface_gives_its_state_and_rate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
