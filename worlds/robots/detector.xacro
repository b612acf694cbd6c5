<?xml version="1.0"?>
<!--
  Puts a radiation detector on any link:

    <xacro:include filename="$(find gazebo_radiation)/worlds/robots/detector.xacro"/>
    <xacro:radiation_detector name="gamma" link="base_link" xyz="0.2 0.1 0.15"/>

  name         The detector's name.
  link         The link that carries it.
  xyz, rpy     Its pose on that link, in m and rad. It looks along its +x.
  update_rate  Readings a second.
  topic        By default radiation/NAME.
  noise        poisson or none.
  max_range    With its unit, as in "30 m". By default there is no limit.
  fwhm         With its unit, as in "38 deg": the width of a Gaussian sensitivity.
               By default the detector sees equally well all round.
  preset, unit, calibration, effective_area, dead_time, background
               As in docs/reference/detectors.md, such as unit="µSv/h" calibration="3 cps/(µSv/h)".

  The second macro takes any settings, as tags:

    <xacro:radiation_detector_with name="gamma" link="base_link">
      <settings><preset>nai</preset><window>300 2500 keV</window></settings>
    </xacro:radiation_detector_with>
-->
<robot xmlns:xacro="http://www.ros.org/wiki/xacro"
       xmlns:gz="http://gazebosim.org/schema"
       xmlns:rad="urn:gazebo-radiation:1">
  <xacro:macro name="radiation_detector_with"
               params="name link xyz:='0 0 0' rpy:='0 0 0' update_rate:=1 topic:='' **settings">
    <gazebo reference="${link}">
      <sensor name="${name}" type="custom" gz:type="radiation"
              xmlns:gz="http://gazebosim.org/schema" xmlns:rad="urn:gazebo-radiation:1">
        <pose>${xyz} ${rpy}</pose>
        <update_rate>${update_rate}</update_rate>
        <topic>${topic or 'radiation/' + str(name)}</topic>
        <rad:detector><xacro:insert_block name="settings"/></rad:detector>
      </sensor>
    </gazebo>
  </xacro:macro>

  <xacro:macro name="radiation_detector"
               params="name link xyz:='0 0 0' rpy:='0 0 0' update_rate:=1 topic:=''
                       noise:=poisson max_range:='' fwhm:='' preset:='' unit:='' calibration:=''
                       effective_area:='' dead_time:='' background:=''">
    <xacro:radiation_detector_with name="${name}" link="${link}" xyz="${xyz}" rpy="${rpy}"
                                   update_rate="${update_rate}" topic="${topic}">
      <settings>
        <noise>${noise}</noise>
        <xacro:if value="${max_range != ''}"><range>${max_range}</range></xacro:if>
        <xacro:if value="${fwhm != ''}"><sensitivity type="gaussian" fwhm="${fwhm}"/></xacro:if>
        <xacro:if value="${preset != ''}">
          <preset>${preset}</preset>
        </xacro:if>
        <xacro:if value="${unit != ''}">
          <unit>${unit}</unit>
        </xacro:if>
        <xacro:if value="${calibration != ''}">
          <calibration>${calibration}</calibration>
        </xacro:if>
        <xacro:if value="${effective_area != ''}">
          <effective_area>${effective_area}</effective_area>
        </xacro:if>
        <xacro:if value="${dead_time != ''}">
          <dead_time>${dead_time}</dead_time>
        </xacro:if>
        <xacro:if value="${background != ''}">
          <background>${background}</background>
        </xacro:if>
      </settings>
    </xacro:radiation_detector_with>
  </xacro:macro>
</robot>
