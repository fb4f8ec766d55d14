<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE topology SYSTEM "hwloc2.dtd">
<topology version="2.0">
  <object type="Machine" os_index="0" cpuset="0xf" complete_cpuset="0xf" nodeset="0x7" complete_nodeset="0x7" allowed_cpuset="0xf" allowed_nodeset="0x7">
    <info name="HostName" value="gpu1.example.org"/>
    <object type="Package" os_index="0" cpuset="0x3" complete_cpuset="0x3" nodeset="0x5" complete_nodeset="0x5">
      <info name="CPUModel" value="Example CPU"/>
      <object type="NUMANode" os_index="0" cpuset="0x3" complete_cpuset="0x3" nodeset="0x1" complete_nodeset="0x1" local_memory="8589934592"/>
      <object type="NUMANode" subtype="GPUMemory" os_index="2" cpuset="0x3" complete_cpuset="0x3" nodeset="0x4" complete_nodeset="0x4" local_memory="17179869184"/>
      <object type="L3Cache" cpuset="0x3" complete_cpuset="0x3" nodeset="0x5" complete_nodeset="0x5" cache_size="8388608" depth="3" cache_linesize="64" cache_associativity="16" cache_type="0">
        <object type="Core" os_index="0" cpuset="0x1" complete_cpuset="0x1" nodeset="0x5" complete_nodeset="0x5">
          <object type="PU" os_index="0" cpuset="0x1" complete_cpuset="0x1" nodeset="0x5" complete_nodeset="0x5"/>
        </object>
        <object type="Core" os_index="1" cpuset="0x2" complete_cpuset="0x2" nodeset="0x5" complete_nodeset="0x5">
          <object type="PU" os_index="1" cpuset="0x2" complete_cpuset="0x2" nodeset="0x5" complete_nodeset="0x5"/>
        </object>
      </object>
      <object type="Bridge" bridge_type="0-1" depth="0" bridge_pci="0000:[00-04]">
        <object type="Bridge" bridge_type="1-1" depth="1" bridge_pci="0000:[01-01]" pci_busid="0000:00:01.0" pci_type="0604 [10b5:8747] [0000:0000] 00">
          <object type="PCIDev" pci_busid="0000:01:00.0" pci_type="0207 [15b3:101b] [0000:0000] 00">
            <object type="OSDev" name="mlx5_0" osdev_type="3">
              <info name="NodeGUID" value="0002:c903:0000:0010"/>
              <info name="Port1State" value="4"/>
              <info name="Port1LID" value="0x10"/>
              <info name="Port1GID0" value="fe80:0000:0000:0000:0002:c903:0000:0010"/>
            </object>
          </object>
        </object>
        <object type="Bridge" bridge_type="1-1" depth="1" bridge_pci="0000:[02-03]" pci_busid="0000:00:02.0" pci_type="0604 [10b5:8747] [0000:0000] 00">
          <object type="PCIDev" pci_busid="0000:02:00.0" pci_type="0302 [10de:20b0] [0000:0000] 00">
            <object type="OSDev" name="cuda0" subtype="CUDA" osdev_type="5">
              <info name="GPUModel" value="Example GPU"/>
              <info name="CUDAGlobalMemorySize" value="16777216"/>
            </object>
            <object type="OSDev" name="opencl0d0" subtype="OpenCL" osdev_type="5"/>
            <object type="OSDev" name="nvml0" subtype="NVML" osdev_type="1"/>
          </object>
          <object type="PCIDev" pci_busid="0000:03:00.0" pci_type="0207 [15b3:101b] [0000:0000] 00">
            <object type="OSDev" name="mlx5_1" osdev_type="3">
              <info name="NodeGUID" value="0002:c903:0000:0011"/>
              <info name="Port1State" value="4"/>
              <info name="Port1LID" value="0x11"/>
              <info name="Port1GID0" value="fe80:0000:0000:0000:0002:c903:0000:0011"/>
            </object>
          </object>
        </object>
        <object type="Bridge" bridge_type="1-1" depth="1" bridge_pci="0000:[04-04]" pci_busid="0000:00:03.0" pci_type="0604 [10b5:8747] [0000:0000] 00">
          <object type="PCIDev" pci_busid="0000:04:00.0" pci_type="0300 [1002:515e] [0000:0000] 00"/>
        </object>
      </object>
    </object>
    <object type="Package" os_index="1" cpuset="0xc" complete_cpuset="0xc" nodeset="0x2" complete_nodeset="0x2">
      <info name="CPUModel" value="Example CPU"/>
      <object type="NUMANode" os_index="1" cpuset="0xc" complete_cpuset="0xc" nodeset="0x2" complete_nodeset="0x2" local_memory="8589934592"/>
      <object type="L3Cache" cpuset="0xc" complete_cpuset="0xc" nodeset="0x2" complete_nodeset="0x2" cache_size="8388608" depth="3" cache_linesize="64" cache_associativity="16" cache_type="0">
        <object type="Core" os_index="2" cpuset="0x4" complete_cpuset="0x4" nodeset="0x2" complete_nodeset="0x2">
          <object type="PU" os_index="2" cpuset="0x4" complete_cpuset="0x4" nodeset="0x2" complete_nodeset="0x2"/>
        </object>
        <object type="Core" os_index="3" cpuset="0x8" complete_cpuset="0x8" nodeset="0x2" complete_nodeset="0x2">
          <object type="PU" os_index="3" cpuset="0x8" complete_cpuset="0x8" nodeset="0x2" complete_nodeset="0x2"/>
        </object>
      </object>
      <object type="Bridge" bridge_type="0-1" depth="0" bridge_pci="0000:[80-83]">
        <object type="Bridge" bridge_type="1-1" depth="1" bridge_pci="0000:[81-82]" pci_busid="0000:80:01.0" pci_type="0604 [10b5:8747] [0000:0000] 00">
          <object type="PCIDev" pci_busid="0000:81:00.0" pci_type="0302 [10de:20b0] [0000:0000] 00"/>
          <object type="PCIDev" pci_busid="0000:82:00.0" pci_type="0207 [15b3:101b] [0000:0000] 00">
            <object type="OSDev" name="mlx5_2" osdev_type="3">
              <info name="NodeGUID" value="0002:c903:0000:0012"/>
              <info name="Port1State" value="1"/>
              <info name="Port1LID" value="0x12"/>
              <info name="Port1GID0" value="fe80:0000:0000:0000:0002:c903:0000:0012"/>
            </object>
          </object>
        </object>
        <object type="Bridge" bridge_type="1-1" depth="1" bridge_pci="0000:[83-83]" pci_busid="0000:80:02.0" pci_type="0604 [10b5:8747] [0000:0000] 00">
          <object type="PCIDev" pci_busid="0000:83:00.0" pci_type="0207 [15b3:101b] [0000:0000] 00">
            <object type="OSDev" name="mlx5_3" osdev_type="3">
              <info name="NodeGUID" value="0002:c903:0000:0013"/>
              <info name="Port1State" value="4"/>
              <info name="Port1LID" value="0x13"/>
              <info name="Port1GID0" value="fe80:0000:0000:0000:0002:c903:0000:0013"/>
            </object>
          </object>
        </object>
      </object>
    </object>
  </object>
</topology>
