/* How a program under qemu learns its count of instructions: at each getppid, the plugin writes that to the start of a
 * file which both have open. */
#pragma once

enum { COUNT_DESCRIPTOR = 9, AARCH64_GETPPID = 173 };
