<!-- Figures in common use for an SBM-20 tube: 0.0057 µSv/h for each cpm, 190 µs and 20 cpm. -->
<preset>
  <efficiency compensated="2.92 cps/(uSv/h)"/>
  <dead_time model="non-paralysable">190 us</dead_time>
  <background>20 cpm</background>
</preset>
