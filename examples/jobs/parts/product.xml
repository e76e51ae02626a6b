<?xml version="1.0" encoding="UTF-8"?>
<!-- Multiplies two matrices of worker 0 on all workers. The product ends up on worker 0. -->
<steps>
  <param name="left"/>
  <param name="right"/>
  <param name="into"/>

  <broadcast value="${right}" into="product_right" background="true"/>
  <scatter value="${left}" into="product_left" background="true"/>
  <strategy name="multiply" left="product_left" right="product_right" into="product_rows"/>
  <gather value="product_rows" into="${into}"/>
</steps>
