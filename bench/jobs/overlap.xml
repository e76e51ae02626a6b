<?xml version="1.0" encoding="UTF-8"?>
<!-- Prints the seconds for a broadcast and for matrix products that do not need it. -->
<job>
  <param name="cells"/>
  <param name="products"/>
  <param name="background"/>
  <task>
    <set on="0" name="bulk" rows="${cells}" to="sin(row)"/>
    <set name="m" rows="400" columns="400" to="row - column"/>
    <barrier/>
    <set name="began" to="clock"/>
    <broadcast value="bulk" background="${background}"/>
    <if test="rank == 1">
      <repeat count="${products}"><strategy name="multiply" left="m" right="m" into="p"/></repeat>
    </if>
    <strategy name="sum" value="bulk" into="total"/>
    <reduce value="total" op="max"/>
    <set name="seconds" to="clock - began"/>
    <print on="0">{seconds}</print>
  </task>
</job>
