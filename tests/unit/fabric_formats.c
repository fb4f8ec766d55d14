#include "tests/support/fabrics.h"

#define SWITCH "Switch 8 \"S-01\" # \"leaf\" base port 0 lid 1 lmc 0\n"
#define TABLE "Unicast lids [0x0-0x13] of switch Lid 1 guid 0x100 (leaf1):\n"

static void adapters_are_grouped_into_hosts_and_aggregation_nodes_set_apart(void **state)
{
    (void)state;
    struct fabric *fabric = loaded_fabric(SAMPLE_RECORDS, NULL);
    assert_int_equal(fabric->switch_count, 3);
    assert_int_equal(fabric->host_count, 4);
    assert_int_equal(fabric->unnamed_host_count, 1);
    assert_int_equal(fabric->aggregator_count, 1);
    assert_int_equal(fabric->link_count, 8);
    const struct fabric_node *n1 = &fabric->nodes[fabric_find_name(fabric, "n1")];
    assert_int_equal(n1->port_count, 2);
    assert_string_equal(fabric->ports[n1->first_port + 1].adapter, "mlx5_1");
    assert_int_equal(fabric->ports[fabric_find_port(fabric, 0x31)].megabits, 25000);
    fabric_free(fabric);
}

static void both_forms_of_ibnetdiscover_give_one_fabric(void **state)
{
    (void)state;
    assert_same_fabric(loaded_fabric(SAMPLE_RECORDS, SAMPLE_ROUTES),
                       loaded_fabric(SAMPLE_PORTS, SAMPLE_ROUTES));
}

static void a_grouped_dump_in_a_terminal_log_reads_like_a_clean_one(void **state)
{
    (void)state;
    struct fabric_source source = {0};
    assert_same_fabric(
        fabric_from(
            "\xef\xbb\xbfScript started\r\n[root@head ~]# ibnetdiscover -g &\r\n[1] 4242\r\n"
            "src/query_smp.c:195; umad (DR path slid 0; dlid 0; 0,1 Attr 0x11:0) bad status 110\r\n"
            "Chassis 1 (guid 0x9)\r\n# Spine Nodes\r\n  SWITCH 8 \"S-01\"  # \"leaf\" base port 0\r\n"
            "[1][ext 7] \"H-10\"[1](11) # \"n1 mlx5_0\" lid 2 4xHDR s=1 w=2 v=4\r\nNon-Chassis Nodes\r\n"
            "ca 1 \"H-10\" # \"n1 mlx5_0\"\r\n[1](11) \"S-01\"[1][ext 7] # lid 2 lmc 0 \"leaf\" lid 1 "
            "4xHDR\r\n"
            "[1]+  Done\r\n",
            &source),
        fabric_from("CA 2 1 0x11 4x HDR - SW 1 1 0x01 ( 'n1 mlx5_0' - 'leaf' )", NULL));
    assert_int_equal(source.note_count, 0);
}

static void adapters_that_share_a_description_are_separate_hosts(void **state)
{
    (void)state;
    struct fabric *fabric = fabric_from(SWITCH "[1] \"H-10\"[1](11) # \"localhost HCA-1\"\n"
                                               "[2] \"H-20\"[1](21) # \"localhost HCA-1\"\n"
                                               "[3] \"H-30\"[1](31) # \"dual mlx4_0\"\n"
                                               "[4] \"H-30\"[2](32) # \"dual mlx4_0\"\n"
                                               "[5] \"H-40\"[1](41) # \"intel01 qib0\"\n",
                                        NULL);
    assert_int_equal(fabric->host_count, 4);
    assert_int_equal(fabric->unnamed_host_count, 2);
    assert_int_not_equal(fabric_find_guid(fabric, 0x11), fabric_find_guid(fabric, 0x21));
    assert_int_equal(fabric_find_guid(fabric, 0x32), fabric_find_name(fabric, "dual"));
    fabric_free(fabric);
}

static void switches_that_share_a_description_are_told_apart_by_guid(void **state)
{
    (void)state;
    struct fabric *fabric = fabric_from("SW 1 1 0x01 4x HDR - SW 3 1 0x03 ( 'Quantum' - 'spine' )\n"
                                        "SW 2 7 0x02 4x HDR - SW 3 2 0x03 ( 'Quantum' - 'spine' )\n",
                                        NULL);
    assert_string_equal(fabric->nodes[0].name, "Quantum 0x0000000000000001");
    assert_string_equal(fabric->nodes[1].name, "Quantum 0x0000000000000002");
    assert_string_equal(fabric->nodes[2].name, "spine");
    fabric_free(fabric);
}

static void a_dump_that_ends_early_is_noted(void **state)
{
    (void)state;
    struct fabric_source source = {0};
    fabric_free(fabric_from(SWITCH "[1] \"H-10\"[1](11) # \"n1 HCA-1\" lid 2 4xEDR\n", &source));
    assert_contains(source.notes[0], "one end only, as on line 2");
}

static void scontrol_and_untidy_files_give_the_tree_of_topology_conf(void **state)
{
    (void)state;
    assert_same_fabric(loaded_fabric(SAMPLE_TREE, NULL),
                       loaded_fabric("tests/fuzz/slurm/scontrol.txt", NULL));
    assert_same_fabric(
        loaded_fabric(SAMPLE_TREE, NULL),
        fabric_from("$ cat topology.conf\rswitchname = leaf1 \\\r  NODES=\"r1-n[01-03],login\" # one\r"
                    "SwitchName=leaf2\tSwitches=(null) Nodes=r2-n[01,\\\r03], r3-n[01,03],r3-n01\r"
                    "SwitchName=spine Switches=leaf1,leaf2",
                    NULL));
}

static void each_block_is_a_switch(void **state)
{
    (void)state;
    assert_same_fabric(loaded_fabric("tests/fuzz/slurm/blocks.conf", NULL),
                       fabric_from("BlockName=b1 BlockIndex=0 Nodes=gpu[1-4] BlockSize=4\n"
                                   "BlockName=b2 BlockIndex=1 Nodes=gpu[5-8] BlockSize=4\n"
                                   "AggregatedBlock=b[1-2] BlockIndex=2 Nodes=gpu[1-8] BlockSize=8\n",
                                   NULL));
}

static void topology_yaml_and_rings_give_the_fabric_of_the_same_topology_conf(void **state)
{
    (void)state;
    assert_same_fabric(loaded_fabric("tests/fuzz/slurm/topology.yaml", NULL),
                       fabric_from("SwitchName=top Switches=edge[1-2]\nSwitchName=edge1 Nodes=fern[1-3]\n"
                                   "SwitchName=edge2 Nodes=fern[4-6]",
                                   NULL));
    assert_same_fabric(
        loaded_fabric("tests/fuzz/slurm/rings.conf", NULL),
        fabric_from("SwitchName=loop1 Nodes=fern[1-4]\nSwitchName=loop2 Nodes=fern[5-8]", NULL));
    struct fabric_source source = {0};
    assert_same_fabric(fabric_from("---\n- topology: a\n  flat: true\n"
                                   "- topology: b\n  tree: {switches: [{switch: s, nodes: n9}]}\n"
                                   "- topology: c\n  cluster_default: true\n  block:\n    block_sizes: [2]\n"
                                   "    blocks: [{block: b1, nodes: 'n[1-2]'}]\n",
                                   &source),
                       fabric_from("RingName=b1 RingIndex=0 Nodes=n[1-2] RingSize=2", NULL));
    assert_contains(source.notes[0], "line 6 is used");
}

static void iblinkinfo_without_the_hosts_lines_names_them_and_invents_no_guid(void **state)
{
    (void)state;
    struct fabric *fabric = loaded_fabric("tests/fuzz/iblinkinfo/switches.txt", NULL);
    assert_true(fabric->switch_count == 1 && fabric->host_count == 2);
    const struct fabric_port *port =
        &fabric->ports[fabric->nodes[fabric_find_name(fabric, "fern2")].first_port];
    assert_true(port->megabits == 100000 && port->lid == 8 && port->guid == 0);
    fabric_free(fabric);
    fabric = fabric_from(
        "Switch: 0x1 leaf:\n3 1[  ] ==( 4X 212.5 Gbps Active/ LinkUp)==> 7 1[  ] \"n1 mlx5_0\" ( )\n"
        "3 2[  ] ==( Down/ Polling)==> [  ] \"\" ( )\n",
        NULL);
    assert_true(fabric->link_count == 1 && fabric->ports[0].megabits == 800000);
    fabric_free(fabric);
}

static void a_malformed_topology_is_refused_with_its_line_and_cause(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        {"hello\n", "f: holds no topology"},
        {TABLE, "give it to --routes"},
        {"Ca 1 \"H-10\" # \"n1\"\n", "f:1: the file ends without a single cable"},
        {"[1] \"H-10\"[1](11)\n" SWITCH, "f:1: a port comes before"},
        {SWITCH "[1] \"H-1", "f:2: expected a port"},
        {SWITCH "[256] \"H-10\"[1](11)", "f:2: expected a port from 1 to 255"},
        {SWITCH "[1] \"H-10\"[1](11)\n[1] \"H-20\"[1](21)",
         "f:3: port 1 of 0x0000000000000001 has another cable on line 2"},
        {"\nCA 2 1 0x11 4x HDR - SW 1 1 0x01 ( 'n1 mlx5_0' - 'le", "f:2: expected a port"},
        {"SwitchName=a Nodes=n1\nSwitchName=a Nodes=n2", "f:2: 'a' is already defined on line 1"},
        {"SwitchName=a Nodes=n1\nSwitchName=t Switches=a,b", "f:2: the list of switches names 'b'"},
        {"SwitchName=a Nodes=n1\nSwitchName=t Switches=a,t", "f:2: switch 't' is below itself"},
        {"SwitchName=a Nodes=n1\nSwichName=b Nodes=n2", "f:2: expected SwitchName="},
        {"SwitchName=a Nodes=n1\nInclude more.conf", "f:2: Include is not followed"},
        {"- topology: a\n  flat: true", "f:1: expected a list of topologies"},
        {"- topology: a\n  tree:\n    switches:\n    - switch: s\n      node: n1", "f:4: unknown key 'node'"},
        {"- topology: a\n  tree:\n    switches:\n    - switch: s\n      children: t",
         "f:4: the list of switches names 't'"},
        {"3 1[ ] ==( 4X 2.5 Gbps)==> 7 1[ ] \"n1\"", "f:1: expected a port under its Switch:"},
        {"Switch: 0x1 a:\n3 1[ ] ==( 4X 2.5 Gbps)==> 7 1[ ] \"n1\"\n3 2[ ] ==( 4X",
         "f:3: the line is cut short"},
        {"SwitchName=a Node=n1", "f:1: expected Nodes= or Switches="},
        {"SwitchName=a Nodes=n1 SwitchName=b Nodes=n2", "repeats a setting"},
        {"SwitchName=a Nodes=n1,\nn2", "f:1: a list ends in a comma"},
        {"SwitchName=a Nodes=n[1-2000000000]", "f:1: 'n[1-2000000000]' takes the lists past"},
        {"SwitchName=a Nodes=n[1-200000]\nSwitchName=b Nodes=n[1-200000]",
         "f:2: 'n[1-200000]' takes the lists past"},
        {"SwitchName=a", "no switch or block has any Nodes="},
        {"tutti_fabric 2\n", "f:1: fabric file version 2"},
        {"tutti_fabric 1\nlink 0 0 0 1 0 0 \"\" 1 1 0 0 \"\"\n", "f:2: a link leads to node 0"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct fabric *fabric = NULL;
        struct error error;
        assert_false(fabric_read((struct fabric_text){scan_of(cases[i][0]), "f"}, &fabric,
                                 &(struct fabric_source){0}, &error));
        assert_contains(error.message, cases[i][1]);
        assert_null(fabric);
    }
}

static void routes_go_by_lid_and_pass_over_further_paths_and_multicast(void **state)
{
    (void)state;
    struct fabric *fabric = loaded_fabric(SAMPLE_RECORDS, NULL);
    struct fabric_source source = {0};
    const char text[] =
        TABLE "0x000b 001\n0x0010 002 : (path #2 out of 2: portguid 0x11)\n0x000d 255\n"
              "0x000c 002 : (Channel Adapter portguid 0x31: 'n3 mlx5_0')\n"
              "Multicast mlids [0xc000-0xc3ff] of switch Lid 1 guid 0x100 (leaf1):\n0xc000  x x\n";
    assert_true(ibroute_read((struct fabric_text){scan_of(text), "r"}, fabric, &source, &(struct error){0}));
    assert_int_equal(fabric->ports[fabric_forward(fabric, 0, fabric_find_port(fabric, 0x11))].number, 1);
    assert_int_equal(fabric->ports[fabric_forward(fabric, 0, fabric_find_port(fabric, 0x21))].number, 2);
    assert_int_equal(fabric_forward(fabric, 0, fabric_find_port(fabric, 0x31)), FABRIC_NONE);
    assert_contains(source.notes[0], "another LID than the topology does: 1");
    assert_int_equal(fabric_unroutable_pairs(fabric), 4 * 3 - 2);
    fabric_free(fabric);
}

static void malformed_or_foreign_routes_are_refused(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        {SWITCH, "r: holds no forwarding table"},
        {TABLE "0x000b", "r:2: expected a LID and a port"},
        {TABLE "0x10000 001", "r:2: expected a LID and a port"},
        {"Unicast lids [0x0-0x13] of", "r:1: expected the switch's GUID"},
        {"Unicast lids of guid 0x999", "none of its switches is in the topology"}};
    struct fabric *fabric = loaded_fabric(SAMPLE_RECORDS, NULL);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct error error;
        assert_false(ibroute_read((struct fabric_text){scan_of(cases[i][0]), "r"}, fabric,
                                  &(struct fabric_source){0}, &error));
        assert_contains(error.message, cases[i][1]);
    }
    fabric_free(fabric);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(adapters_are_grouped_into_hosts_and_aggregation_nodes_set_apart),
        cmocka_unit_test(both_forms_of_ibnetdiscover_give_one_fabric),
        cmocka_unit_test(a_grouped_dump_in_a_terminal_log_reads_like_a_clean_one),
        cmocka_unit_test(adapters_that_share_a_description_are_separate_hosts),
        cmocka_unit_test(switches_that_share_a_description_are_told_apart_by_guid),
        cmocka_unit_test(a_dump_that_ends_early_is_noted),
        cmocka_unit_test(scontrol_and_untidy_files_give_the_tree_of_topology_conf),
        cmocka_unit_test(each_block_is_a_switch),
        cmocka_unit_test(topology_yaml_and_rings_give_the_fabric_of_the_same_topology_conf),
        cmocka_unit_test(iblinkinfo_without_the_hosts_lines_names_them_and_invents_no_guid),
        cmocka_unit_test(a_malformed_topology_is_refused_with_its_line_and_cause),
        cmocka_unit_test(routes_go_by_lid_and_pass_over_further_paths_and_multicast),
        cmocka_unit_test(malformed_or_foreign_routes_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
