// Go takes its random numbers from ProcessPrng in bcryptprimitives.dll. Windows 10 has that, but the Wine
// of Debian 12 does not. This stands in for it, with the older function that Wine has.
#include <windows.h>
#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T size) {
	return RtlGenRandom(data, (ULONG)size);
}
