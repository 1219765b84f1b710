<launch>
  <arg name="parameters" default="$(find-pkg-share plait_ros)/config/plait.yaml" description="The node's parameters"/>
  <arg name="namespace" default="" description="Where to look for sensors, and to publish"/>
  <arg name="rviz" default="false" description="Whether to show the topics in RViz"/>

  <!-- Saving a large map takes longer than the five seconds that a node usually gets after Ctrl-C. -->
  <let name="sigterm_timeout" value="600"/>
  <node pkg="plait_ros" exec="live" namespace="$(var namespace)" output="screen">
    <param from="$(var parameters)"/>
    <param name="shut_down" value="true"/>
  </node>
  <node pkg="rviz2" exec="rviz2" namespace="$(var namespace)" args="-d $(find-pkg-share plait_ros)/config/plait.rviz"
        if="$(var rviz)"/>
</launch>
