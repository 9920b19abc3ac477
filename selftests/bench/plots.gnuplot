# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Draws sizes.svg from the files that sizes.sh wrote: a size, then a median and a range for each.
set terminal svg size 900,340 font 'sans,13' background 'white'
set output 'sizes.svg'
set multiplot layout 1,2
set logscale xy
set grid
set key top left reverse Left
set xrange [40:420000]
set xtics ('64 B' 64, '512 B' 512, '4 KiB' 4096, '32 KiB' 32768, '256 KiB' 262144)
unset mxtics
names = 'hnsx rxe TCP'

do for [what in 'bandwidth latency'] {
  set title what eq 'bandwidth' ? 'WRITE over veth, MiB/s' : 'Polled SEND over veth, microseconds'
  plot for [i = 1:3] what . '.dat' using 1:3 * i - 1:3 * i:3 * i + 1 \
    with yerrorlines linewidth 2 title word(names, i)
}
