<?xml version="1.0" encoding="UTF-8"?>
<!-- Advances `plate` by one step, and gives every worker the largest `change` of any cell. -->
<steps>
  <exchange value="plate" rows="1" previous="above" next="below" background="true"/>
  <strategy name="diffuse" plate="plate" above="above" below="below" top="100" into="plate" change="change"/>
  <reduce value="change" op="max"/>
</steps>
