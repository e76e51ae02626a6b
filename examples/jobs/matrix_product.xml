<?xml version="1.0" encoding="UTF-8"?>
<!-- Multiplies two square matrices, and prints the product. -->
<job>
  <param name="size" default="12"/>

  <task name="product">
    <steps on="0">
      <set name="a" rows="${size}" columns="${size}" to="mod(3 * row + 5 * column, 19) - 9"/>
      <set name="b" rows="${size}" columns="${size}" to="mod(7 * row + 2 * column, 19) - 9"/>
    </steps>
    <include file="parts/product.xml" left="a" right="b" into="c"/>
    <print on="0">{c}</print>
  </task>
</job>
