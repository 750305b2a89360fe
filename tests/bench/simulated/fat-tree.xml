<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- 1,024 nodes of one core under 32 leaf switches, each linked to all 32 spines: a fat tree of full bisection. -->
<platform version="4.1">
  <config>
    <!-- For a timed run: computing takes as long as it does on this machine. -->
    <prop id="smpi/host-speed" value="1Gf"/>
    <prop id="smpi/cpu-threshold" value="1e-6"/>
    <!-- Open MPI's choice of algorithms, on links that are as stated, with no corrections for TCP. -->
    <prop id="smpi/coll-selector" value="ompi"/>
    <!-- But its rule for a reduction cuts a Gram matrix into so many messages that SimGrid takes hours to match them. -->
    <prop id="smpi/reduce" value="binomial"/>
    <!-- And SimGrid's version of its rule for a broadcast begins with a message from each process to every other. -->
    <prop id="smpi/bcast" value="binomial_tree"/>
    <prop id="network/model" value="CM02"/>
    <prop id="network/crosstraffic" value="0"/>
  </config>
  <cluster id="tree" prefix="node" suffix="" radical="0-1023" speed="1Gf" bw="3.125GBps" lat="0.5us"
           topology="FAT_TREE" topo_parameters="2;32,32;1,32;1,1" loopback_bw="20GBps" loopback_lat="0"/>
</platform>
