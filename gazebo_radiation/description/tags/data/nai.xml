<!-- The size and the dead time are those of Cihlář's thesis, equation 4.4. The rest is typical. -->
<preset>
  <crystal composition="NaI" density="3.67 g/cm3" diameter="2 in" length="2 in"/>
  <resolution>7%</resolution>
  <threshold>30 keV</threshold>
  <dead_time>19.7 us</dead_time>
  <background>130 cps</background>
</preset>
