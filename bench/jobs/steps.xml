<?xml version="1.0" encoding="UTF-8"?>
<!-- Prints the microseconds for a local step, for a reduction and for an exchange, each of one number. -->
<job>
  <task>
    <barrier/>
    <set name="t0" to="clock"/>
    <repeat count="100000" index="i"><set name="x" to="i + 1"/></repeat>
    <set name="t1" to="clock"/>
    <repeat count="1000"><reduce value="x" op="max"/></repeat>
    <set name="t2" to="clock"/>
    <repeat count="1000"><exchange value="x" previous="y"/></repeat>
    <set name="t3" to="clock"/>
    <set name="times" columns="3" to="column == 0 ? (t1 - t0) * 10 : (column == 1 ? t2 - t1 : t3 - t2) * 1000"/>
    <print on="0">{times}</print>
  </task>
</job>
