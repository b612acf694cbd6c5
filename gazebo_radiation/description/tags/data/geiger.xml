<!-- An SBM-20 tube. Its data sheet gives 60 to 75 counts for each µR of Cs-137, and 190 µs. -->
<preset>
  <efficiency compensated="1.8 cps/(uSv/h)"/>
  <dead_time model="non-paralysable">190 us</dead_time>
  <background>20 cpm</background>
</preset>
