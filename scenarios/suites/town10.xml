<?xml version='1.0' encoding='UTF-8'?>
<routes origin="tachograph routes generate Town10HD --count 66 --seed 0 --engine ue4 --engine ue5">
  <route id="1" town="Town10HD">
    <waypoints>
      <position x="32.81" y="-57.41" z="0"/>
      <position x="42.81" y="-57.41" z="0"/>
      <position x="52.81" y="-57.42" z="0"/>
      <position x="62.81" y="-57.42" z="0"/>
      <position x="71.78" y="-56.81" z="0"/>
      <position x="79.99" y="-54.11" z="0"/>
      <position x="87.26" y="-49.45" z="0"/>
      <position x="93.13" y="-43.1" z="0"/>
      <position x="97.22" y="-35.48" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="Accident_1" type="Accident">
        <trigger_point x="36.41" y="-57.41" z="0" yaw="359.98"/>
        <distance value="27"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="2" town="Town10HD">
    <waypoints>
      <position x="42.81" y="-57.41" z="0"/>
      <position x="52.81" y="-57.42" z="0"/>
      <position x="62.81" y="-57.42" z="0"/>
      <position x="71.78" y="-56.81" z="0"/>
      <position x="79.99" y="-54.11" z="0"/>
      <position x="87.26" y="-49.45" z="0"/>
      <position x="93.13" y="-43.1" z="0"/>
      <position x="97.22" y="-35.48" z="0"/>
      <position x="99.27" y="-27.08" z="0"/>
      <position x="99.44" y="-17.69" z="0"/>
      <position x="99.44" y="-11.7" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="Accident_1" type="Accident">
        <trigger_point x="46.41" y="-57.42" z="0" yaw="359.98"/>
        <distance value="44"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="3" town="Town10HD">
    <waypoints>
      <position x="76.94" y="128.28" z="0"/>
      <position x="68.7" y="130.48" z="0"/>
      <position x="59.39" y="130.68" z="0"/>
      <position x="49.39" y="130.63" z="0"/>
      <position x="39.39" y="130.57" z="0"/>
      <position x="29.39" y="130.52" z="0"/>
      <position x="19.39" y="130.46" z="0"/>
      <position x="9.47" y="130.33" z="0"/>
      <position x="-0.61" y="130.21" z="0"/>
      <position x="-12.61" y="130.13" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="Accident_1" type="Accident">
        <trigger_point x="73.1" y="129.6" z="0" yaw="164.36"/>
        <distance value="40"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="4" town="Town10HD">
    <waypoints>
      <position x="-102.68" y="-26.6" z="0"/>
      <position x="-100.63" y="-35.2" z="0"/>
      <position x="-96.77" y="-43.15" z="0"/>
      <position x="-91.35" y="-49.96" z="0"/>
      <position x="-84.48" y="-54.9" z="0"/>
      <position x="-76.5" y="-57.69" z="0"/>
      <position x="-67.59" y="-58.2" z="0"/>
      <position x="-52.22" y="-33.5" z="0"/>
      <position x="-52.28" y="-25.5" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="BlockedIntersection_1" type="BlockedIntersection">
        <trigger_point x="-101.98" y="-30.53" z="0" yaw="282.77"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="5" town="Town10HD">
    <waypoints>
      <position x="-103.99" y="80.33" z="0"/>
      <position x="-104.03" y="70.69" z="0"/>
      <position x="-103.92" y="60.69" z="0"/>
      <position x="-103.81" y="50.69" z="0"/>
      <position x="-85.37" y="27.95" z="0"/>
      <position x="-75.37" y="27.97" z="0"/>
      <position x="-27.37" y="28.11" z="0"/>
      <position x="-21.37" y="28.12" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="BlockedIntersection_1" type="BlockedIntersection">
        <trigger_point x="-104.09" y="76.33" z="0" yaw="270.36"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="6" town="Town10HD">
    <waypoints>
      <position x="-114.53" y="70.57" z="0"/>
      <position x="-114.47" y="80.92" z="0"/>
      <position x="-113.12" y="91.56" z="0"/>
      <position x="-110.3" y="101.91" z="0"/>
      <position x="-106.06" y="111.76" z="0"/>
      <position x="-100.43" y="120.99" z="0"/>
      <position x="-92.77" y="129.19" z="0"/>
      <position x="-85.38" y="134.31" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="ConstructionObstacle_1" type="ConstructionObstacle">
        <trigger_point x="-114.58" y="74.82" z="0" yaw="90.64"/>
        <distance value="25"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="7" town="Town10HD">
    <waypoints>
      <position x="54.39" y="130.66" z="0"/>
      <position x="44.39" y="130.6" z="0"/>
      <position x="34.39" y="130.54" z="0"/>
      <position x="24.39" y="130.49" z="0"/>
      <position x="14.43" y="130.42" z="0"/>
      <position x="4.43" y="130.25" z="0"/>
      <position x="-5.61" y="130.18" z="0"/>
      <position x="-15.61" y="130.12" z="0"/>
      <position x="-25.61" y="130.05" z="0"/>
      <position x="-77.04" y="126.74" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="ConstructionObstacle_1" type="ConstructionObstacle">
        <trigger_point x="50.32" y="130.63" z="0" yaw="180.32"/>
        <distance value="39"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="8" town="Town10HD">
    <waypoints>
      <position x="98.11" y="-53.59" z="0"/>
      <position x="89.45" y="-60.85" z="0"/>
      <position x="79.24" y="-65.7" z="0"/>
      <position x="68.14" y="-67.83" z="0"/>
      <position x="57.81" y="-67.92" z="0"/>
      <position x="47.81" y="-67.92" z="0"/>
      <position x="37.81" y="-67.91" z="0"/>
      <position x="27.81" y="-67.91" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="ConstructionObstacle_1" type="ConstructionObstacle">
        <trigger_point x="95.26" y="-56.4" z="0" yaw="222.14"/>
        <distance value="27"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="9" town="Town10HD">
    <waypoints>
      <position x="47.81" y="-60.92" z="0"/>
      <position x="57.81" y="-60.92" z="0"/>
      <position x="67.7" y="-60.85" z="0"/>
      <position x="77.06" y="-59.05" z="0"/>
      <position x="85.67" y="-54.96" z="0"/>
      <position x="92.97" y="-48.83" z="0"/>
      <position x="98.5" y="-41.08" z="0"/>
      <position x="101.91" y="-32.18" z="0"/>
      <position x="102.98" y="-22.71" z="0"/>
      <position x="102.95" y="-14.68" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="ControlLoss_1" type="ControlLoss">
        <trigger_point x="51.41" y="-60.92" z="0" yaw="359.98"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="10" town="Town10HD">
    <waypoints>
      <position x="-27.8" y="-61.28" z="0"/>
      <position x="-17.8" y="-61.18" z="0"/>
      <position x="-7.8" y="-61.08" z="0"/>
      <position x="2.19" y="-60.94" z="0"/>
      <position x="12.22" y="-60.9" z="0"/>
      <position x="22.22" y="-60.91" z="0"/>
      <position x="32.22" y="-60.91" z="0"/>
      <position x="42.22" y="-60.91" z="0"/>
      <position x="52.22" y="-60.92" z="0"/>
      <position x="60.22" y="-60.92" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="ControlLoss_1" type="ControlLoss">
        <trigger_point x="-23.8" y="-61.24" z="0" yaw="0.6"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="11" town="Town10HD">
    <waypoints>
      <position x="95.03" y="128.25" z="0"/>
      <position x="101.7" y="119.31" z="0"/>
      <position x="106.33" y="109.27" z="0"/>
      <position x="108.82" y="98.49" z="0"/>
      <position x="109.27" y="87.89" z="0"/>
      <position x="109.55" y="45.89" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="DynamicObjectCrossing_1" type="DynamicObjectCrossing">
        <trigger_point x="97.64" y="125.21" z="0" yaw="308.31"/>
        <distance value="31"/>
        <crossing_angle value="10"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="12" town="Town10HD">
    <waypoints>
      <position x="-98.64" y="-57.52" z="0"/>
      <position x="-105.67" y="-48.73" z="0"/>
      <position x="-110.52" y="-38.72" z="0"/>
      <position x="-113.1" y="-27.91" z="0"/>
      <position x="-113.55" y="-17.33" z="0"/>
      <position x="-113.66" y="-7.33" z="0"/>
      <position x="-114.31" y="50.67" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="DynamicObjectCrossing_1" type="DynamicObjectCrossing">
        <trigger_point x="-101.79" y="-54.1" z="0" yaw="129.51"/>
        <distance value="25"/>
        <crossing_angle value="0"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="13" town="Town10HD">
    <waypoints>
      <position x="42.81" y="-67.91" z="0"/>
      <position x="32.81" y="-67.91" z="0"/>
      <position x="22.81" y="-67.91" z="0"/>
      <position x="12.81" y="-67.9" z="0"/>
      <position x="2.89" y="-67.93" z="0"/>
      <position x="-7.13" y="-68.07" z="0"/>
      <position x="-17.13" y="-68.17" z="0"/>
      <position x="-21.13" y="-68.21" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="DynamicObjectCrossing_1" type="DynamicObjectCrossing">
        <trigger_point x="38.81" y="-67.91" z="0" yaw="179.98"/>
        <distance value="30"/>
        <crossing_angle value="10"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="14" town="Town10HD">
    <waypoints>
      <position x="109.95" y="-19.34" z="0"/>
      <position x="109.45" y="-30.16" z="0"/>
      <position x="106.31" y="-41.01" z="0"/>
      <position x="100.54" y="-50.73" z="0"/>
      <position x="92.52" y="-58.69" z="0"/>
      <position x="82.75" y="-64.38" z="0"/>
      <position x="71.87" y="-67.44" z="0"/>
      <position x="61.12" y="-67.92" z="0"/>
      <position x="51.12" y="-67.92" z="0"/>
      <position x="41.12" y="-67.91" z="0"/>
      <position x="37.12" y="-67.91" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="HardBreakRoute_1" type="HardBreakRoute">
        <trigger_point x="109.98" y="-23.34" z="0" yaw="270.12"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="15" town="Town10HD">
    <waypoints>
      <position x="101.04" y="102.37" z="0"/>
      <position x="97.92" y="111.47" z="0"/>
      <position x="93.01" y="119.75" z="0"/>
      <position x="86.45" y="126.65" z="0"/>
      <position x="78.3" y="131.5" z="0"/>
      <position x="69.13" y="133.95" z="0"/>
      <position x="59.37" y="134.18" z="0"/>
      <position x="49.37" y="134.13" z="0"/>
      <position x="39.37" y="134.07" z="0"/>
      <position x="29.37" y="134.02" z="0"/>
      <position x="25.37" y="133.99" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="HardBreakRoute_1" type="HardBreakRoute">
        <trigger_point x="99.95" y="106.29" z="0" yaw="108.38"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="16" town="Town10HD">
    <waypoints>
      <position x="86.45" y="126.65" z="0"/>
      <position x="78.3" y="131.5" z="0"/>
      <position x="69.13" y="133.95" z="0"/>
      <position x="59.37" y="134.18" z="0"/>
      <position x="49.37" y="134.13" z="0"/>
      <position x="39.37" y="134.07" z="0"/>
      <position x="29.37" y="134.02" z="0"/>
      <position x="19.37" y="133.96" z="0"/>
      <position x="9.4" y="133.83" z="0"/>
      <position x="-0.63" y="133.71" z="0"/>
      <position x="-10.63" y="133.65" z="0"/>
      <position x="-18.63" y="133.6" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="InvadingTurn_1" type="InvadingTurn">
        <trigger_point x="83.13" y="129" z="0" yaw="148.57"/>
        <distance value="45"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="17" town="Town10HD">
    <waypoints>
      <position x="101.04" y="102.37" z="0"/>
      <position x="97.92" y="111.47" z="0"/>
      <position x="93.01" y="119.75" z="0"/>
      <position x="86.45" y="126.65" z="0"/>
      <position x="78.3" y="131.5" z="0"/>
      <position x="69.13" y="133.95" z="0"/>
      <position x="59.37" y="134.18" z="0"/>
      <position x="49.37" y="134.13" z="0"/>
      <position x="39.37" y="134.07" z="0"/>
      <position x="29.37" y="134.02" z="0"/>
      <position x="19.37" y="133.96" z="0"/>
      <position x="11.39" y="133.87" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="InvadingTurn_1" type="InvadingTurn">
        <trigger_point x="99.95" y="106.29" z="0" yaw="108.38"/>
        <distance value="45"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="18" town="Town10HD">
    <waypoints>
      <position x="14.8" y="137.42" z="0"/>
      <position x="24.81" y="137.49" z="0"/>
      <position x="34.81" y="137.55" z="0"/>
      <position x="44.81" y="137.6" z="0"/>
      <position x="54.81" y="137.66" z="0"/>
      <position x="64.81" y="137.71" z="0"/>
      <position x="75.17" y="136.3" z="0"/>
      <position x="84.74" y="132.12" z="0"/>
      <position x="92.82" y="125.49" z="0"/>
      <position x="98.93" y="117.11" z="0"/>
      <position x="103.17" y="107.68" z="0"/>
      <position x="105.13" y="99.64" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="InvadingTurn_1" type="InvadingTurn">
        <trigger_point x="18.8" y="137.46" z="0" yaw="0.32"/>
        <distance value="45"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="19" town="Town10HD">
    <waypoints>
      <position x="-96.77" y="-43.15" z="0"/>
      <position x="-91.35" y="-49.96" z="0"/>
      <position x="-84.48" y="-54.9" z="0"/>
      <position x="-76.5" y="-57.69" z="0"/>
      <position x="-67.59" y="-58.2" z="0"/>
      <position x="-19.6" y="-57.7" z="0"/>
      <position x="-9.6" y="-57.59" z="0"/>
      <position x="-3.61" y="-57.53" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="OppositeVehicleRunningRedLight_1" type="OppositeVehicleRunningRedLight">
        <trigger_point x="-94.48" y="-46.43" z="0" yaw="307.71"/>
        <direction value="right"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="20" town="Town10HD">
    <waypoints>
      <position x="-112.1" y="-33.38" z="0"/>
      <position x="-113.49" y="-22.35" z="0"/>
      <position x="-113.6" y="-12.33" z="0"/>
      <position x="-113.72" y="-2.33" z="0"/>
      <position x="-114.34" y="53.67" z="0"/>
      <position x="-114.46" y="63.67" z="0"/>
      <position x="-114.57" y="73.67" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="OppositeVehicleRunningRedLight_1" type="OppositeVehicleRunningRedLight">
        <trigger_point x="-112.8" y="-29.94" z="0" yaw="99.58"/>
        <direction value="left"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="21" town="Town10HD">
    <waypoints>
      <position x="14.88" y="130.43" z="0"/>
      <position x="4.89" y="130.25" z="0"/>
      <position x="-5.15" y="130.18" z="0"/>
      <position x="-15.15" y="130.12" z="0"/>
      <position x="-25.15" y="130.06" z="0"/>
      <position x="-76.68" y="126.9" z="0"/>
      <position x="-84.25" y="122.56" z="0"/>
      <position x="-90.59" y="116.55" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="OppositeVehicleRunningRedLight_1" type="OppositeVehicleRunningRedLight">
        <trigger_point x="10.43" y="130.35" z="0" yaw="181.18"/>
        <direction value="right"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="22" town="Town10HD">
    <waypoints>
      <position x="-94.29" y="122.93" z="0"/>
      <position x="-86.35" y="129.63" z="0"/>
      <position x="-77.05" y="134.27" z="0"/>
      <position x="-22.75" y="137.07" z="0"/>
      <position x="-12.75" y="137.13" z="0"/>
      <position x="-2.75" y="137.19" z="0"/>
      <position x="1.25" y="137.22" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="OppositeVehicleTakingPriority_1" type="OppositeVehicleTakingPriority">
        <trigger_point x="-91.23" y="125.9" z="0" yaw="41.84"/>
        <direction value="left"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="23" town="Town10HD">
    <waypoints>
      <position x="80.98" y="66.35" z="0"/>
      <position x="70.98" y="66.34" z="0"/>
      <position x="60.98" y="66.33" z="0"/>
      <position x="20.98" y="66.28" z="0"/>
      <position x="10.98" y="66.26" z="0"/>
      <position x="-1.02" y="66.25" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="OppositeVehicleTakingPriority_1" type="OppositeVehicleTakingPriority">
        <trigger_point x="76.98" y="66.35" z="0" yaw="180.07"/>
        <direction value="right"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="24" town="Town10HD">
    <waypoints>
      <position x="-13.73" y="28.15" z="0"/>
      <position x="-3.73" y="28.17" z="0"/>
      <position x="6.27" y="28.2" z="0"/>
      <position x="16.27" y="28.23" z="0"/>
      <position x="26.27" y="28.26" z="0"/>
      <position x="66.27" y="28.37" z="0"/>
      <position x="76.27" y="28.4" z="0"/>
      <position x="102.56" y="45.19" z="0"/>
      <position x="102.53" y="49.19" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="OppositeVehicleTakingPriority_1" type="OppositeVehicleTakingPriority">
        <trigger_point x="-9.73" y="28.16" z="0" yaw="0.16"/>
        <direction value="right"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="25" town="Town10HD">
    <waypoints>
      <position x="98.77" y="87.82" z="0"/>
      <position x="98.4" y="97.19" z="0"/>
      <position x="96.4" y="105.87" z="0"/>
      <position x="92.67" y="113.95" z="0"/>
      <position x="87.41" y="121.02" z="0"/>
      <position x="80.75" y="126.35" z="0"/>
      <position x="71.23" y="130.06" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="ParkedObstacle_1" type="ParkedObstacle">
        <trigger_point x="98.74" y="91.89" z="0" yaw="90.39"/>
        <distance value="26"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="26" town="Town10HD">
    <waypoints>
      <position x="12.81" y="-57.4" z="0"/>
      <position x="22.81" y="-57.41" z="0"/>
      <position x="32.81" y="-57.41" z="0"/>
      <position x="42.81" y="-57.41" z="0"/>
      <position x="52.81" y="-57.42" z="0"/>
      <position x="62.81" y="-57.42" z="0"/>
      <position x="71.78" y="-56.81" z="0"/>
      <position x="79.99" y="-54.11" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="ParkedObstacle_1" type="ParkedObstacle">
        <trigger_point x="16.41" y="-57.4" z="0" yaw="359.98"/>
        <distance value="33"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="27" town="Town10HD">
    <waypoints>
      <position x="84.27" y="123.92" z="0"/>
      <position x="76.94" y="128.28" z="0"/>
      <position x="68.7" y="130.48" z="0"/>
      <position x="59.39" y="130.68" z="0"/>
      <position x="49.39" y="130.63" z="0"/>
      <position x="39.39" y="130.57" z="0"/>
      <position x="29.39" y="130.52" z="0"/>
      <position x="17.4" y="130.45" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="ParkedObstacle_1" type="ParkedObstacle">
        <trigger_point x="80.94" y="126.24" z="0" yaw="148.57"/>
        <distance value="35"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="28" town="Town10HD">
    <waypoints>
      <position x="27.14" y="66.28" z="0"/>
      <position x="17.14" y="66.27" z="0"/>
      <position x="7.14" y="66.26" z="0"/>
      <position x="-2.86" y="66.24" z="0"/>
      <position x="-12.86" y="66.23" z="0"/>
      <position x="-22.86" y="66.22" z="0"/>
      <position x="-41.68" y="46.35" z="0"/>
      <position x="-21.58" y="28.12" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="ParkedObstacleTwoWays_1" type="ParkedObstacleTwoWays">
        <trigger_point x="23.14" y="66.28" z="0" yaw="180.07"/>
        <distance value="29"/>
        <frequency from="76" to="114"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="29" town="Town10HD">
    <waypoints>
      <position x="-113.12" y="91.56" z="0"/>
      <position x="-110.3" y="101.91" z="0"/>
      <position x="-106.06" y="111.76" z="0"/>
      <position x="-100.43" y="120.99" z="0"/>
      <position x="-92.77" y="129.19" z="0"/>
      <position x="-83.4" y="135.36" z="0"/>
      <position x="-72.83" y="139.14" z="0"/>
      <position x="-21.77" y="140.58" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="ParkingCrossingPedestrian_1" type="ParkingCrossingPedestrian">
        <trigger_point x="-112.17" y="95.72" z="0" yaw="75.75"/>
        <distance value="30"/>
        <crossing_angle value="0"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="30" town="Town10HD">
    <waypoints>
      <position x="-102.82" y="89.51" z="0"/>
      <position x="-103.99" y="80.33" z="0"/>
      <position x="-104.03" y="70.69" z="0"/>
      <position x="-103.92" y="60.69" z="0"/>
      <position x="-103.81" y="50.69" z="0"/>
      <position x="-85.37" y="27.95" z="0"/>
      <position x="-81.37" y="27.96" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="ParkingCrossingPedestrian_1" type="ParkingCrossingPedestrian">
        <trigger_point x="-103.48" y="85.57" z="0" yaw="262.36"/>
        <distance value="29"/>
        <crossing_angle value="-10"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="31" town="Town10HD">
    <waypoints>
      <position x="-103.1" y="-12.21" z="0"/>
      <position x="-102.99" y="-22.18" z="0"/>
      <position x="-101.89" y="-30.95" z="0"/>
      <position x="-98.92" y="-39.28" z="0"/>
      <position x="-94.22" y="-46.77" z="0"/>
      <position x="-88.1" y="-52.68" z="0"/>
      <position x="-80.59" y="-56.58" z="0"/>
      <position x="-72.29" y="-58.2" z="0"/>
      <position x="-20.6" y="-57.71" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="ParkingCutIn_1" type="ParkingCutIn">
        <trigger_point x="-103.06" y="-16.21" z="0" yaw="270.64"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="32" town="Town10HD">
    <waypoints>
      <position x="72.9" y="129.66" z="0"/>
      <position x="64.39" y="130.71" z="0"/>
      <position x="54.39" y="130.66" z="0"/>
      <position x="44.39" y="130.6" z="0"/>
      <position x="34.39" y="130.54" z="0"/>
      <position x="24.39" y="130.49" z="0"/>
      <position x="14.43" y="130.42" z="0"/>
      <position x="4.43" y="130.25" z="0"/>
      <position x="-5.61" y="130.18" z="0"/>
      <position x="-9.61" y="130.15" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="ParkingCutIn_1" type="ParkingCutIn">
        <trigger_point x="68.92" y="130.45" z="0" yaw="172.25"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="33" town="Town10HD">
    <waypoints>
      <position x="-27.84" y="-57.78" z="0"/>
      <position x="-17.84" y="-57.68" z="0"/>
      <position x="-7.84" y="-57.58" z="0"/>
      <position x="2.13" y="-57.44" z="0"/>
      <position x="12.22" y="-57.4" z="0"/>
      <position x="22.22" y="-57.41" z="0"/>
      <position x="32.22" y="-57.41" z="0"/>
      <position x="42.22" y="-57.41" z="0"/>
      <position x="52.22" y="-57.42" z="0"/>
      <position x="56.22" y="-57.42" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="ParkingCutIn_1" type="ParkingCutIn">
        <trigger_point x="-23.84" y="-57.74" z="0" yaw="0.6"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="34" town="Town10HD">
    <waypoints>
      <position x="1.27" y="28.19" z="0"/>
      <position x="11.27" y="28.22" z="0"/>
      <position x="21.27" y="28.24" z="0"/>
      <position x="63.27" y="28.36" z="0"/>
      <position x="73.27" y="28.39" z="0"/>
      <position x="102.58" y="42.19" z="0"/>
      <position x="102.54" y="48.19" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="PedestrianCrossing_1" type="PedestrianCrossing">
        <trigger_point x="5.27" y="28.2" z="0" yaw="0.16"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="35" town="Town10HD">
    <waypoints>
      <position x="-106.26" y="90.2" z="0"/>
      <position x="-107.48" y="80.53" z="0"/>
      <position x="-107.53" y="70.65" z="0"/>
      <position x="-107.42" y="60.65" z="0"/>
      <position x="-107.31" y="50.65" z="0"/>
      <position x="-86.42" y="24.44" z="0"/>
      <position x="-76.42" y="24.47" z="0"/>
      <position x="-28.42" y="24.61" z="0"/>
      <position x="-22.42" y="24.62" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="PedestrianCrossing_1" type="PedestrianCrossing">
        <trigger_point x="-106.92" y="86.25" z="0" yaw="262.36"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="36" town="Town10HD">
    <waypoints>
      <position x="97.22" y="-35.48" z="0"/>
      <position x="99.27" y="-27.08" z="0"/>
      <position x="99.44" y="-17.69" z="0"/>
      <position x="99.42" y="-7.72" z="0"/>
      <position x="75.41" y="13.39" z="0"/>
      <position x="65.41" y="13.37" z="0"/>
      <position x="23.41" y="13.25" z="0"/>
      <position x="19.41" y="13.24" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="PedestrianCrossing_1" type="PedestrianCrossing">
        <trigger_point x="98.34" y="-32.01" z="0" yaw="75"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="37" town="Town10HD">
    <waypoints>
      <position x="21.32" y="13.24" z="0"/>
      <position x="11.32" y="13.22" z="0"/>
      <position x="1.32" y="13.19" z="0"/>
      <position x="-8.68" y="13.16" z="0"/>
      <position x="-18.68" y="13.13" z="0"/>
      <position x="-28.68" y="13.1" z="0"/>
      <position x="-76.68" y="12.97" z="0"/>
      <position x="-86.68" y="12.94" z="0"/>
      <position x="-103.14" y="-9.17" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="PriorityAtJunction_1" type="PriorityAtJunction">
        <trigger_point x="17.45" y="13.23" z="0" yaw="180.16"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="38" town="Town10HD">
    <waypoints>
      <position x="-102.7" y="-46.87" z="0"/>
      <position x="-107.22" y="-37.55" z="0"/>
      <position x="-109.62" y="-27.47" z="0"/>
      <position x="-110.05" y="-17.29" z="0"/>
      <position x="-110.16" y="-7.29" z="0"/>
      <position x="-84.35" y="24.45" z="0"/>
      <position x="-74.36" y="24.48" z="0"/>
      <position x="-26.36" y="24.61" z="0"/>
      <position x="-22.36" y="24.62" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="PriorityAtJunction_1" type="PriorityAtJunction">
        <trigger_point x="-104.47" y="-43.8" z="0" yaw="118.28"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="39" town="Town10HD">
    <waypoints>
      <position x="22.81" y="-64.41" z="0"/>
      <position x="12.81" y="-64.4" z="0"/>
      <position x="2.84" y="-64.43" z="0"/>
      <position x="-7.17" y="-64.57" z="0"/>
      <position x="-17.17" y="-64.67" z="0"/>
      <position x="-27.17" y="-64.78" z="0"/>
      <position x="-48.71" y="-34.74" z="0"/>
      <position x="-48.78" y="-24.74" z="0"/>
      <position x="-48.85" y="-14.73" z="0"/>
      <position x="-48.84" y="-10.72" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="SignalizedJunctionLeftTurn_1" type="SignalizedJunctionLeftTurn">
        <trigger_point x="18.81" y="-64.4" z="0" yaw="179.98"/>
        <flow_speed value="10"/>
        <source_dist_interval from="32" to="55"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="40" town="Town10HD">
    <waypoints>
      <position x="-48.68" y="-38.35" z="0"/>
      <position x="-48.76" y="-28.35" z="0"/>
      <position x="-48.83" y="-18.35" z="0"/>
      <position x="-48.83" y="-8.33" z="0"/>
      <position x="-26.39" y="24.61" z="0"/>
      <position x="-16.39" y="24.64" z="0"/>
      <position x="-6.39" y="24.67" z="0"/>
      <position x="3.61" y="24.69" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="SignalizedJunctionLeftTurn_1" type="SignalizedJunctionLeftTurn">
        <trigger_point x="-48.71" y="-34.35" z="0" yaw="90.43"/>
        <flow_speed value="11"/>
        <source_dist_interval from="25" to="55"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="41" town="Town10HD">
    <waypoints>
      <position x="-48.68" y="-38.35" z="0"/>
      <position x="-48.76" y="-28.35" z="0"/>
      <position x="-48.83" y="-18.35" z="0"/>
      <position x="-48.83" y="-8.33" z="0"/>
      <position x="-26.39" y="24.61" z="0"/>
      <position x="-16.39" y="24.64" z="0"/>
      <position x="-6.39" y="24.67" z="0"/>
      <position x="3.61" y="24.69" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="SignalizedJunctionLeftTurnEnterFlow_1" type="SignalizedJunctionLeftTurnEnterFlow">
        <trigger_point x="-48.71" y="-34.35" z="0" yaw="90.43"/>
        <flow_speed value="9"/>
        <source_dist_interval from="25" to="55"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="42" town="Town10HD">
    <waypoints>
      <position x="-102.7" y="-46.87" z="0"/>
      <position x="-107.22" y="-37.55" z="0"/>
      <position x="-109.62" y="-27.47" z="0"/>
      <position x="-110.05" y="-17.29" z="0"/>
      <position x="-110.16" y="-7.29" z="0"/>
      <position x="-84.35" y="24.45" z="0"/>
      <position x="-74.36" y="24.48" z="0"/>
      <position x="-26.36" y="24.61" z="0"/>
      <position x="-22.36" y="24.62" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="SignalizedJunctionLeftTurnEnterFlow_1" type="SignalizedJunctionLeftTurnEnterFlow">
        <trigger_point x="-104.47" y="-43.8" z="0" yaw="118.28"/>
        <flow_speed value="8"/>
        <source_dist_interval from="29" to="55"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="43" town="Town10HD">
    <waypoints>
      <position x="22.81" y="-64.41" z="0"/>
      <position x="12.81" y="-64.4" z="0"/>
      <position x="2.84" y="-64.43" z="0"/>
      <position x="-7.17" y="-64.57" z="0"/>
      <position x="-17.17" y="-64.67" z="0"/>
      <position x="-27.17" y="-64.78" z="0"/>
      <position x="-48.71" y="-34.74" z="0"/>
      <position x="-48.78" y="-24.74" z="0"/>
      <position x="-48.85" y="-14.73" z="0"/>
      <position x="-48.84" y="-10.72" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="SignalizedJunctionLeftTurnEnterFlow_1" type="SignalizedJunctionLeftTurnEnterFlow">
        <trigger_point x="18.81" y="-64.4" z="0" yaw="179.98"/>
        <flow_speed value="12"/>
        <source_dist_interval from="25" to="55"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="44" town="Town10HD">
    <waypoints>
      <position x="1.32" y="13.19" z="0"/>
      <position x="-8.68" y="13.16" z="0"/>
      <position x="-18.68" y="13.13" z="0"/>
      <position x="-28.68" y="13.1" z="0"/>
      <position x="-41.84" y="-10.37" z="0"/>
      <position x="-41.82" y="-20.3" z="0"/>
      <position x="-41.76" y="-28.3" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="SignalizedJunctionRightTurn_1" type="SignalizedJunctionRightTurn">
        <trigger_point x="-2.55" y="13.18" z="0" yaw="180.16"/>
        <flow_speed value="12"/>
        <source_dist_interval from="35" to="55"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="45" town="Town10HD">
    <waypoints>
      <position x="-52.14" y="-43.38" z="0"/>
      <position x="-52.22" y="-33.38" z="0"/>
      <position x="-52.29" y="-23.38" z="0"/>
      <position x="-52.35" y="-13.34" z="0"/>
      <position x="-52.32" y="-3.33" z="0"/>
      <position x="-76.29" y="12.97" z="0"/>
      <position x="-86.29" y="12.94" z="0"/>
      <position x="-103.14" y="-8.77" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="SignalizedJunctionRightTurn_1" type="SignalizedJunctionRightTurn">
        <trigger_point x="-52.17" y="-39.38" z="0" yaw="90.43"/>
        <flow_speed value="8"/>
        <source_dist_interval from="32" to="55"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="46" town="Town10HD">
    <waypoints>
      <position x="47.81" y="-60.92" z="0"/>
      <position x="57.81" y="-60.92" z="0"/>
      <position x="67.7" y="-60.85" z="0"/>
      <position x="77.06" y="-59.05" z="0"/>
      <position x="85.67" y="-54.96" z="0"/>
      <position x="92.97" y="-48.83" z="0"/>
      <position x="98.5" y="-41.08" z="0"/>
      <position x="101.91" y="-32.18" z="0"/>
      <position x="102.98" y="-22.71" z="0"/>
      <position x="102.95" y="-12.68" z="0"/>
      <position x="102.57" y="43.31" z="0"/>
      <position x="102.53" y="49.31" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="StaticCutIn_1" type="StaticCutIn">
        <trigger_point x="51.41" y="-60.92" z="0" yaw="359.98"/>
        <distance value="25"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="47" town="Town10HD">
    <waypoints>
      <position x="106.48" y="-22.65" z="0"/>
      <position x="105.31" y="-33" z="0"/>
      <position x="101.59" y="-42.73" z="0"/>
      <position x="95.54" y="-51.21" z="0"/>
      <position x="87.56" y="-57.9" z="0"/>
      <position x="78.15" y="-62.37" z="0"/>
      <position x="67.92" y="-64.34" z="0"/>
      <position x="57.81" y="-64.42" z="0"/>
      <position x="47.81" y="-64.42" z="0"/>
      <position x="37.81" y="-64.41" z="0"/>
      <position x="27.81" y="-64.41" z="0"/>
      <position x="17.81" y="-64.4" z="0"/>
      <position x="7.81" y="-64.4" z="0"/>
      <position x="3.83" y="-64.42" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="StaticCutIn_1" type="StaticCutIn">
        <trigger_point x="106.34" y="-26.65" z="0" yaw="265.76"/>
        <distance value="25"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="48" town="Town10HD">
    <waypoints>
      <position x="14.8" y="137.42" z="0"/>
      <position x="24.81" y="137.49" z="0"/>
      <position x="34.81" y="137.55" z="0"/>
      <position x="44.81" y="137.6" z="0"/>
      <position x="54.81" y="137.66" z="0"/>
      <position x="64.81" y="137.71" z="0"/>
      <position x="75.17" y="136.3" z="0"/>
      <position x="84.74" y="132.12" z="0"/>
      <position x="92.82" y="125.49" z="0"/>
      <position x="98.93" y="117.11" z="0"/>
      <position x="103.17" y="107.68" z="0"/>
      <position x="105.41" y="97.59" z="0"/>
      <position x="105.77" y="87.41" z="0"/>
      <position x="106.06" y="45.41" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="StaticCutIn_1" type="StaticCutIn">
        <trigger_point x="18.8" y="137.46" z="0" yaw="0.32"/>
        <distance value="25"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="49" town="Town10HD">
    <waypoints>
      <position x="-45.33" y="-18.33" z="0"/>
      <position x="-45.26" y="-28.33" z="0"/>
      <position x="-45.18" y="-38.33" z="0"/>
      <position x="-73.4" y="-68.65" z="0"/>
      <position x="-84.63" y="-66.29" z="0"/>
      <position x="-94.72" y="-60.84" z="0"/>
      <position x="-99.88" y="-56.26" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="T_Junction_1" type="T_Junction">
        <trigger_point x="-45.3" y="-22.19" z="0" yaw="270.43"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="50" town="Town10HD">
    <waypoints>
      <position x="-48.57" y="84.97" z="0"/>
      <position x="-48.54" y="94.97" z="0"/>
      <position x="-48.51" y="104.97" z="0"/>
      <position x="-48.48" y="114.96" z="0"/>
      <position x="-79.23" y="129.59" z="0"/>
      <position x="-88.84" y="123.34" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="T_Junction_1" type="T_Junction">
        <trigger_point x="-48.56" y="88.65" z="0" yaw="89.84"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="51" town="Town10HD">
    <waypoints>
      <position x="-41.85" y="-14.79" z="0"/>
      <position x="-41.78" y="-24.76" z="0"/>
      <position x="-41.71" y="-34.76" z="0"/>
      <position x="-27.52" y="-57.78" z="0"/>
      <position x="-17.53" y="-57.68" z="0"/>
      <position x="-7.53" y="-57.57" z="0"/>
      <position x="-1.55" y="-57.5" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="T_Junction_1" type="T_Junction">
        <trigger_point x="-41.83" y="-18.79" z="0" yaw="270.43"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="52" town="Town10HD">
    <waypoints>
      <position x="-41.48" y="114.95" z="0"/>
      <position x="-41.51" y="104.95" z="0"/>
      <position x="-41.54" y="94.95" z="0"/>
      <position x="-41.57" y="84.95" z="0"/>
      <position x="-20.96" y="69.72" z="0"/>
      <position x="-10.96" y="69.73" z="0"/>
      <position x="-0.96" y="69.75" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="VanillaNonSignalizedTurn_1" type="VanillaNonSignalizedTurn">
        <trigger_point x="-41.49" y="110.95" z="0" yaw="269.84"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="53" town="Town10HD">
    <waypoints>
      <position x="-102.68" y="-26.6" z="0"/>
      <position x="-100.63" y="-35.2" z="0"/>
      <position x="-96.77" y="-43.15" z="0"/>
      <position x="-91.35" y="-49.96" z="0"/>
      <position x="-84.48" y="-54.9" z="0"/>
      <position x="-76.5" y="-57.69" z="0"/>
      <position x="-67.59" y="-58.2" z="0"/>
      <position x="-52.22" y="-33.5" z="0"/>
      <position x="-52.28" y="-25.5" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="VanillaSignalizedTurnEncounterGreenLight_1" type="VanillaSignalizedTurnEncounterGreenLight">
        <trigger_point x="-101.98" y="-30.53" z="0" yaw="282.77"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="54" town="Town10HD">
    <waypoints>
      <position x="-45.35" y="-14.8" z="0"/>
      <position x="-45.28" y="-24.79" z="0"/>
      <position x="-45.21" y="-34.79" z="0"/>
      <position x="-67.47" y="-68.7" z="0"/>
      <position x="-78.49" y="-68" z="0"/>
      <position x="-89.32" y="-64.22" z="0"/>
      <position x="-100.24" y="-55.88" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="VanillaSignalizedTurnEncounterGreenLight_1" type="VanillaSignalizedTurnEncounterGreenLight">
        <trigger_point x="-45.33" y="-18.8" z="0" yaw="270.43"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="55" town="Town10HD">
    <waypoints>
      <position x="-41.85" y="-14.79" z="0"/>
      <position x="-41.78" y="-24.76" z="0"/>
      <position x="-41.71" y="-34.76" z="0"/>
      <position x="-27.52" y="-57.78" z="0"/>
      <position x="-17.53" y="-57.68" z="0"/>
      <position x="-7.53" y="-57.57" z="0"/>
      <position x="-1.55" y="-57.5" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="VanillaSignalizedTurnEncounterGreenLight_1" type="VanillaSignalizedTurnEncounterGreenLight">
        <trigger_point x="-41.83" y="-18.79" z="0" yaw="270.43"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="56" town="Town10HD">
    <waypoints>
      <position x="-102.68" y="-26.6" z="0"/>
      <position x="-100.63" y="-35.2" z="0"/>
      <position x="-96.77" y="-43.15" z="0"/>
      <position x="-91.35" y="-49.96" z="0"/>
      <position x="-84.48" y="-54.9" z="0"/>
      <position x="-76.5" y="-57.69" z="0"/>
      <position x="-67.59" y="-58.2" z="0"/>
      <position x="-52.22" y="-33.5" z="0"/>
      <position x="-52.28" y="-25.5" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="VanillaSignalizedTurnEncounterRedLight_1" type="VanillaSignalizedTurnEncounterRedLight">
        <trigger_point x="-101.98" y="-30.53" z="0" yaw="282.77"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="57" town="Town10HD">
    <waypoints>
      <position x="-45.34" y="-9.81" z="0"/>
      <position x="-45.32" y="-19.79" z="0"/>
      <position x="-45.24" y="-29.79" z="0"/>
      <position x="-45.17" y="-39.79" z="0"/>
      <position x="-73.77" y="-65.11" z="0"/>
      <position x="-83.97" y="-62.79" z="0"/>
      <position x="-93.1" y="-57.67" z="0"/>
      <position x="-97.75" y="-53.43" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="VanillaSignalizedTurnEncounterRedLight_1" type="VanillaSignalizedTurnEncounterRedLight">
        <trigger_point x="-45.35" y="-13.81" z="0" yaw="270.08"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="58" town="Town10HD">
    <waypoints>
      <position x="27.14" y="66.28" z="0"/>
      <position x="17.14" y="66.27" z="0"/>
      <position x="7.14" y="66.26" z="0"/>
      <position x="-2.86" y="66.24" z="0"/>
      <position x="-12.86" y="66.23" z="0"/>
      <position x="-22.86" y="66.22" z="0"/>
      <position x="-41.68" y="46.35" z="0"/>
      <position x="-21.58" y="28.12" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="VehicleOpensDoorTwoWays_1" type="VehicleOpensDoorTwoWays">
        <trigger_point x="23.14" y="66.28" z="0" yaw="180.07"/>
        <distance value="32"/>
        <frequency from="75" to="129"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="59" town="Town10HD">
    <waypoints>
      <position x="27.14" y="66.28" z="0"/>
      <position x="17.14" y="66.27" z="0"/>
      <position x="7.14" y="66.26" z="0"/>
      <position x="-2.86" y="66.24" z="0"/>
      <position x="-12.86" y="66.23" z="0"/>
      <position x="-22.86" y="66.22" z="0"/>
      <position x="-41.68" y="46.35" z="0"/>
      <position x="-41.84" y="-9.66" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="VehicleOpensDoorTwoWays_1" type="VehicleOpensDoorTwoWays">
        <trigger_point x="23.14" y="66.28" z="0" yaw="180.07"/>
        <distance value="28"/>
        <frequency from="73" to="126"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="60" town="Town10HD">
    <waypoints>
      <position x="-22.86" y="69.72" z="0"/>
      <position x="-12.86" y="69.73" z="0"/>
      <position x="-2.86" y="69.74" z="0"/>
      <position x="7.14" y="69.76" z="0"/>
      <position x="17.14" y="69.77" z="0"/>
      <position x="27.14" y="69.78" z="0"/>
      <position x="43.94" y="45.74" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="VehicleOpensDoorTwoWays_1" type="VehicleOpensDoorTwoWays">
        <trigger_point x="-19.02" y="69.72" z="0" yaw="0.07"/>
        <distance value="25"/>
        <frequency from="75" to="132"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="61" town="Town10HD">
    <waypoints>
      <position x="-41.85" y="-14.79" z="0"/>
      <position x="-41.78" y="-24.76" z="0"/>
      <position x="-41.71" y="-34.76" z="0"/>
      <position x="-27.52" y="-57.78" z="0"/>
      <position x="-17.53" y="-57.68" z="0"/>
      <position x="-7.53" y="-57.57" z="0"/>
      <position x="-1.55" y="-57.5" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="VehicleTurningRoutePedestrian_1" type="VehicleTurningRoutePedestrian">
        <trigger_point x="-41.83" y="-18.79" z="0" yaw="270.43"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="62" town="Town10HD">
    <waypoints>
      <position x="90.4" y="-46.46" z="0"/>
      <position x="95.42" y="-39.42" z="0"/>
      <position x="98.51" y="-31.35" z="0"/>
      <position x="99.48" y="-22.76" z="0"/>
      <position x="99.45" y="-12.69" z="0"/>
      <position x="82.41" y="13.41" z="0"/>
      <position x="72.41" y="13.39" z="0"/>
      <position x="60.41" y="13.35" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="VehicleTurningRoutePedestrian_1" type="VehicleTurningRoutePedestrian">
        <trigger_point x="92.73" y="-43.65" z="0" yaw="53.19"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="63" town="Town10HD">
    <waypoints>
      <position x="-103.99" y="80.33" z="0"/>
      <position x="-104.03" y="70.69" z="0"/>
      <position x="-103.92" y="60.69" z="0"/>
      <position x="-103.81" y="50.69" z="0"/>
      <position x="-85.37" y="27.95" z="0"/>
      <position x="-75.37" y="27.97" z="0"/>
      <position x="-52.18" y="44.35" z="0"/>
      <position x="-52.06" y="86.35" z="0"/>
      <position x="-52.05" y="90.35" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="VehicleTurningRoutePedestrian_1" type="VehicleTurningRoutePedestrian">
        <trigger_point x="-104.09" y="76.33" z="0" yaw="270.36"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="64" town="Town10HD">
    <waypoints>
      <position x="64.37" y="134.21" z="0"/>
      <position x="54.37" y="134.16" z="0"/>
      <position x="44.37" y="134.1" z="0"/>
      <position x="34.37" y="134.04" z="0"/>
      <position x="24.37" y="133.99" z="0"/>
      <position x="14.38" y="133.92" z="0"/>
      <position x="4.38" y="133.75" z="0"/>
      <position x="-5.63" y="133.68" z="0"/>
      <position x="-15.63" y="133.62" z="0"/>
      <position x="-25.63" y="133.55" z="0"/>
      <position x="-78.45" y="129.95" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="YieldToEmergencyVehicle_1" type="YieldToEmergencyVehicle">
        <trigger_point x="60.3" y="134.19" z="0" yaw="180.32"/>
        <distance value="30"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="65" town="Town10HD">
    <waypoints>
      <position x="67.7" y="-60.85" z="0"/>
      <position x="77.06" y="-59.05" z="0"/>
      <position x="85.67" y="-54.96" z="0"/>
      <position x="92.97" y="-48.83" z="0"/>
      <position x="98.5" y="-41.08" z="0"/>
      <position x="101.91" y="-32.18" z="0"/>
      <position x="102.98" y="-22.71" z="0"/>
      <position x="102.95" y="-12.68" z="0"/>
      <position x="102.57" y="43.31" z="0"/>
      <position x="102.53" y="49.31" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="YieldToEmergencyVehicle_1" type="YieldToEmergencyVehicle">
        <trigger_point x="71.29" y="-60.45" z="0" yaw="9.58"/>
        <distance value="30"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
  <route id="66" town="Town10HD">
    <waypoints>
      <position x="93.01" y="119.75" z="0"/>
      <position x="86.45" y="126.65" z="0"/>
      <position x="78.3" y="131.5" z="0"/>
      <position x="69.13" y="133.95" z="0"/>
      <position x="59.37" y="134.18" z="0"/>
      <position x="49.37" y="134.13" z="0"/>
      <position x="39.37" y="134.07" z="0"/>
      <position x="29.37" y="134.02" z="0"/>
      <position x="19.37" y="133.96" z="0"/>
      <position x="9.4" y="133.83" z="0"/>
      <position x="5.39" y="133.76" z="0"/>
    </waypoints>
    <scenarios>
      <scenario name="YieldToEmergencyVehicle_1" type="YieldToEmergencyVehicle">
        <trigger_point x="90.44" y="122.9" z="0" yaw="132.78"/>
        <distance value="30"/>
      </scenario>
    </scenarios>
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="0" precipitation_deposits="0" wind_intensity="0" sun_azimuth_angle="0" sun_altitude_angle="70" fog_density="0" fog_distance="0" fog_falloff="0" wetness="0" scattering_intensity="0" mie_scattering_scale="0" rayleigh_scattering_scale="0.0331" dust_storm="0"/>
    </weathers>
  </route>
</routes>
