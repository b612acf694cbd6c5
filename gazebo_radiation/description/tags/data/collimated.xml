<!-- Wright et al. 2021, section 3.3, after a collimated LaBr3 detector. The size is our choice. -->
<preset>
  <crystal composition="LaBr3" density="5.08 g/cm3" diameter="1 in" length="1 in"/>
  <sensitivity type="gaussian" fwhm="38 deg"/>
</preset>
