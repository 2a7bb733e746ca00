<?xml version="1.0" encoding="UTF-8"?>
<routes>
  <route id="1" town="Tachoville">
    <!-- A parked car blocks the lane, with traffic in the next one. -->
    <waypoints>
      <position x="-260" y="5.25" z="0"/>
      <position x="-110" y="5.25" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="ParkedObstacle_1" type="ParkedObstacle">
        <trigger_point x="-250" y="5.25" z="0" yaw="0"/>
        <distance value="45"/>
      </scenario>
    </scenarios>
  </route>
  <route id="2" town="Tachoville">
    <!-- Road works in a two-way street. -->
    <waypoints>
      <position x="1.75" y="270" z="0"/>
      <position x="1.75" y="120" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="ConstructionObstacleTwoWays_1" type="ConstructionObstacleTwoWays">
        <trigger_point x="1.75" y="260" z="0" yaw="-90"/>
        <distance value="45"/>
        <frequency from="60" to="150"/>
      </scenario>
    </scenarios>
  </route>
  <route id="3" town="Tachoville">
    <!-- A walker steps out from behind a parked car. -->
    <waypoints>
      <position x="40" y="5.25" z="0"/>
      <position x="160" y="5.25" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="ParkingCrossingPedestrian_1" type="ParkingCrossingPedestrian">
        <trigger_point x="50" y="5.25" z="0" yaw="0"/>
        <distance value="40"/>
      </scenario>
    </scenarios>
  </route>
  <route id="4" town="Tachoville">
    <!-- A left turn at the lights, across a stream that does not stop. -->
    <waypoints>
      <position x="-80" y="1.75" z="0"/>
      <position x="1.75" y="-70" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="SignalizedJunctionLeftTurn_1" type="SignalizedJunctionLeftTurn">
        <trigger_point x="-70" y="1.75" z="0" yaw="0"/>
        <flow_speed value="10"/>
        <source_dist_interval from="25" to="40"/>
      </scenario>
    </scenarios>
  </route>
  <route id="5" town="Tachoville">
    <!-- A stop sign, and then a merge. -->
    <waypoints>
      <position x="241.75" y="80" z="0"/>
      <position x="330" y="5.25" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="NonSignalizedJunctionRightTurn_1" type="NonSignalizedJunctionRightTurn">
        <trigger_point x="241.75" y="70" z="0" yaw="-90"/>
        <flow_speed value="10"/>
        <source_dist_interval from="25" to="40"/>
      </scenario>
    </scenarios>
  </route>
  <route id="6" town="Tachoville">
    <!-- An emergency vehicle comes up from behind. -->
    <waypoints>
      <position x="-260" y="5.25" z="0"/>
      <position x="-110" y="5.25" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="YieldToEmergencyVehicle_1" type="YieldToEmergencyVehicle">
        <trigger_point x="-250" y="5.25" z="0" yaw="0"/>
        <distance value="30"/>
      </scenario>
    </scenarios>
  </route>
  <route id="7" town="Tachoville">
    <!-- The same in a street with one lane each way. The expert finds no lane to give way in, and loses points. -->
    <waypoints>
      <position x="1.75" y="270" z="0"/>
      <position x="1.75" y="150" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="YieldToEmergencyVehicle_1" type="YieldToEmergencyVehicle">
        <trigger_point x="1.75" y="240" z="0" yaw="-90"/>
        <distance value="30"/>
      </scenario>
    </scenarios>
  </route>
</routes>
