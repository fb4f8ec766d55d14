/* A cmocka fixture: the test runs in an empty folder of its own, which is removed afterwards. */
#pragma once

int scratch_folder_enter(void **state);
int scratch_folder_leave(void **state);

#define scratch_folder_test(test)                                                                            \
    cmocka_unit_test_setup_teardown(test, scratch_folder_enter, scratch_folder_leave)
