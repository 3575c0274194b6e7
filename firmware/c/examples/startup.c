// Starts a Cortex-M, and sends newlib's output and exit status to the host by semihosting.

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

extern char stack_top[], data_start[], data_end[], data_image[], bss_start[], bss_end[];
void initialise_monitor_handles(void);
int main(void);

void reset(void) {
#ifdef __ARM_FP
    // CPACR: the FPU is off until coprocessors 10 and 11 are given access.
    *(volatile uint32_t *)0xe000ed88 |= 0xfu << 20;
    __asm__ volatile("dsb\n isb");
#endif
    memcpy(data_start, data_image, (uintptr_t)data_end - (uintptr_t)data_start);
    memset(bss_start, 0, (uintptr_t)bss_end - (uintptr_t)bss_start);
    initialise_monitor_handles();
    exit(main());
}

static void fault(void) { _Exit(70); }

__attribute__((section(".vectors"), used)) static const struct {
    char *stack;
    void (*handlers[3])(void);
} vectors = {stack_top, {reset, fault, fault}};
