// Package rules is the whole of Siege but its window: two to four commanders
// send armies against each other's keeps, and the last keep standing wins.
//
// It imports only sim and sim/fmath, so its tests need no display.
//
//	Commander ── ready, resign ──► Referee ── spawns ──► Keep ── spawns ──► Soldier
//	    │                             ▲────── razed ──────┘ ▲─ blow, loss ───┘  ▲
//	    └──────────────────────────── march ────────────────────────────────────┘
//
// Lobby, battles and rematches are all state of the one [Referee]. Nobody clears
// the field: at each alarm a keep or soldier asks whether its [Army] still
// fights, and dies if not. Orders pass the referee by, so a late one disturbs
// only the soldiers that it names and those near them.
package rules
