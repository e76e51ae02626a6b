<?xml version="1.0" encoding="UTF-8"?>
<!-- Prints the seconds that the example's product takes, from having both matrices to having the result. -->
<job>
  <param name="size"/>
  <task>
    <set on="0" name="a" rows="${size}" columns="${size}" to="mod(3 * row + 5 * column, 19) - 9"/>
    <set on="0" name="b" rows="${size}" columns="${size}" to="mod(7 * row + 2 * column, 19) - 9"/>
    <set name="began" to="clock"/>
    <include file="../../examples/jobs/parts/product.xml" left="a" right="b" into="c"/>
    <set name="seconds" to="clock - began"/>
    <print on="0">{seconds}</print>
  </task>
</job>
