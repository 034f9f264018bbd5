package dates

import "time"

// parseISO reads 2006-01-02, or that with T15:04:05, any fraction, and Z, an offset or no zone.
// What it does not take is left to the format's elements.
func parseISO(text []byte, zone *time.Location, roundUp bool) (int64, bool) {
	if len(text) < 10 || text[4] != '-' || text[7] != '-' {
		return 0, false
	}
	year, month, dayOfMonth := pair(text[0], text[1])*100+pair(text[2], text[3]), pair(text[5], text[6]), pair(text[8], text[9])
	if year > 9999 || !isDate(year, month, dayOfMonth) {
		return 0, false
	}
	local := daysOf(year, month, dayOfMonth) * day
	if len(text) == 10 {
		if roundUp {
			local += day - 1
		}
		return fromLocal(local, zone), true
	}
	if len(text) < 19 || text[10] != 'T' || text[13] != ':' || text[16] != ':' {
		return 0, false
	}
	h, m, s := pair(text[11], text[12]), pair(text[14], text[15]), pair(text[17], text[18])
	if h > 23 || m > 59 || s > 59 {
		return 0, false
	}
	local += int64(h*hour + m*minute + s*second)
	rest := text[19:]
	if len(rest) > 0 && rest[0] == '.' {
		n := countDigits(rest[1:])
		if n == 0 || n > 9 {
			return 0, false
		}
		local += int64(thousandths(rest[1 : 1+n]))
		rest = rest[1+n:]
	} else if roundUp {
		local += second - 1
	}
	switch {
	case len(rest) == 1 && rest[0] == 'Z':
		return local, true
	case len(rest) == 0:
		return fromLocal(local, zone), true
	}
	seconds, n := scanOffset(rest)
	return local - int64(seconds)*second, n == len(rest)
}

// pair returns the number of two digits, or one too large for any part of a date if they are not digits.
func pair(a, b byte) int {
	if a-'0' > 9 || b-'0' > 9 {
		return 10000
	}
	return int(a-'0')*10 + int(b-'0')
}

// thousandths returns the first three decimal places that digits give.
func thousandths(digits []byte) int {
	n := min(len(digits), 3)
	return valueOf(digits[:n]) * powersOfTen[3-n]
}

// appendISO writes 2006-01-02T15:04:05.000 and Z or an offset. It declines years of other than four digits, and offsets
// that have seconds.
func appendISO(dst []byte, millis int64, zone *time.Location) ([]byte, bool) {
	const year1000, year10000 = -30_610_224_000_000, 253_402_300_800_000
	if millis < year1000+day || millis >= year10000-day {
		return nil, false
	}
	offset := offsetAt(millis, zone)
	if offset%minute != 0 {
		return nil, false
	}
	year, month, dayOfMonth := dateOf(millis + offset)
	within := uint32((millis + offset - year1000) % day)
	dst = append(dst, "yyyy-MM-ddTHH:mm:ss.SSS"...)
	text := (*[23]byte)(dst[len(dst)-23:])
	put := func(at int, n uint32) { text[at], text[at+1] = byte('0'+n/10), byte('0'+n%10) }
	put(0, uint32(year)/100)
	put(2, uint32(year)%100)
	put(5, uint32(month))
	put(8, uint32(dayOfMonth))
	put(11, within/hour)
	put(14, within/minute%60)
	put(17, within/second%60)
	put(20, within%second/10)
	text[22] = byte('0' + within%10)
	return appendOffset(dst, int(offset/second), 3, "Z"), true
}
