#include "probe/node/sysfs.h"

#include "probe/formats/cabling.h"

#include <limits.h>
#include <stdio.h>

enum { LINE_CAPACITY = 64, STATE_DOWN = 1, STATE_ACTIVE = 4 };

/* Empty if the file cannot be read. */
static struct scan read_line(const char *folder, const char *name, char line[LINE_CAPACITY])
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file || !fgets(line, LINE_CAPACITY, file))
        line[0] = '\0';
    if (file)
        fclose(file);
    struct scan rest = scan_of(line);
    return scan_until(&rest, '\n');
}

/* "800 Gb/sec (4X XDR)". The figure in front includes the line coding of the older speeds. */
void sysfs_read_rdma_rate(const char *device_folder, struct node_port *port)
{
    char name[32], line[LINE_CAPACITY];
    snprintf(name, sizeof name, "ports/%d/rate", port->number);
    struct scan rate = read_line(device_folder, name, line);
    int lanes;
    if (!scan_past(&rate, "(") || !scan_decimal(&rate, UCHAR_MAX, &lanes) || !scan_literal(&rate, "X"))
        return;
    const int megabits = lanes * cabling_lane_megabits(scan_until(&rate, ')'));
    port->megabits = megabits ? megabits : port->megabits;
}

void sysfs_read_interface(const char *interface_folder, struct node_port *port)
{
    char line[LINE_CAPACITY];
    struct scan text = read_line(interface_folder, "operstate", line);
    if (scan_length(text))
        node_port_set_state(port, scan_equals(text, "up") ? STATE_ACTIVE : STATE_DOWN);
    text = read_line(interface_folder, "speed", line);
    scan_decimal(&text, INT_MAX, &port->megabits);
    text = read_line(interface_folder, "mtu", line);
    scan_decimal(&text, INT_MAX, &port->mtu_bytes);
}
