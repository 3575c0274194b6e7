/* The linker finds the board's memory.x by -L. */
INCLUDE memory.x
ENTRY(reset)

SECTIONS
{
  .text : { KEEP(*(.vectors)) *(.text .text.* .rodata .rodata.*) } > FLASH
  .ARM.exidx : { *(.ARM.exidx*) } > FLASH
  .data : { data_start = .; *(.data .data.*) data_end = .; } > RAM AT > FLASH
  .bss (NOLOAD) : { bss_start = .; *(.bss .bss.* COMMON) bss_end = .; } > RAM

  data_image = LOADADDR(.data);
  stack_top = ORIGIN(RAM) + LENGTH(RAM);
  /* Where newlib's printf takes its buffer. */
  end = ALIGN(bss_end, 8);
}
