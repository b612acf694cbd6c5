<!-- Typical figures, and no one make's. -->
<preset>
  <crystal composition="CeBr3" density="5.1 g/cm3" diameter="1 in" length="1 in"/>
  <resolution>4%</resolution>
  <threshold>30 keV</threshold>
  <dead_time>1 us</dead_time>
  <background>30 cps</background>
</preset>
