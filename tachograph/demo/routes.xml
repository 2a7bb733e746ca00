<?xml version="1.0" encoding="UTF-8"?>
<routes>
  <route id="1" town="Tachoville">
    <!-- Straight along the avenue, through the traffic lights. -->
    <waypoints>
      <position x="-70" y="5.25" z="0"/>
      <position x="70" y="5.25" z="0"/>
    </waypoints>
  </route>
  <route id="2" town="Tachoville">
    <!-- Out of the side street, whose light is red at first, and left onto the avenue. -->
    <waypoints>
      <position x="1.75" y="60" z="0"/>
      <position x="-70" y="-1.75" z="0"/>
    </waypoints>
  </route>
  <route id="3" town="Tachoville">
    <!-- Past a stop sign, and right. -->
    <waypoints>
      <position x="241.75" y="80" z="0"/>
      <position x="320" y="5.25" z="0"/>
    </waypoints>
  </route>
  <route id="4" town="Tachoville">
    <!-- A change of lane. -->
    <waypoints>
      <position x="40" y="5.25" z="0"/>
      <position x="90" y="5.25" z="0"/>
      <position x="180" y="1.75" z="0"/>
    </waypoints>
  </route>
</routes>
