<?xml version="1.0" encoding="UTF-8"?>
<!-- Heat spreads through a square plate whose top edge is at 100 degrees and whose other edges are at 0.
     Each worker holds some of its rows. The strategy `diffuse` is in plugin/heat.cpp. -->
<job>
  <param name="size" default="16"/>
  <param name="tolerance" default="0.01"/>

  <task name="heat">
    <set on="0" name="plate" rows="${size}" columns="${size}" to="0"/>
    <scatter value="plate"/>

    <set name="steps" to="0"/>
    <set name="change" to="100"/>
    <while test="change > ${tolerance}">
      <include file="parts/heat_step.xml"/>
      <set name="steps" to="steps + 1"/>
    </while>

    <gather value="plate"/>
    <print on="0">
      converged after {steps} steps
      {plate:5.2f}
    </print>
  </task>
</job>
