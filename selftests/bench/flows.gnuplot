# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Draws flows.dat, which links-bench writes.
set terminal svg size 800,480 font "sans,12" background "white"
set output "flows.svg"
set multiplot layout 2,1
set lmargin 9
set xrange [0:60]
set yrange [0:*]
set grid
set key top right horizontal
set ylabel "window, KiB"
plot for [host = 1:3] "flows.dat" using 1:2 * host with lines linewidth 1.5 title "host " . host
unset key
set xlabel "seconds"
set ylabel "goodput, Mbit/s"
plot for [host = 1:3] "flows.dat" using 1:2 * host + 1 with lines linewidth 1.5
unset multiplot
