; Steps that the installer and the uninstaller share.

!define ERROR_ALREADY_EXISTS 183
!define TRIES_TO_DELETE 25

!macro GiveUp SENTENCE
  MessageBox MB_ICONSTOP "${SENTENCE}" /SD IDOK
  Abort
!macroend

!macro Announce SENTENCE
  SetDetailsPrint both
  DetailPrint "${SENTENCE}"
  SetDetailsPrint none
!macroend

!macro RequireOnlySetup
  System::Call 'kernel32::CreateMutex(p 0, i 0, t "dsh-gauge-setup") p .r0 ?e'
  Pop $0
  ${If} $0 = ${ERROR_ALREADY_EXISTS}
    !insertmacro GiveUp "$(another_setup)"
  ${EndIf}
!macroend

; Runs a step of dsh_gauge_setup with no console window, and leaves its exit code in $0.
!macro RunStep ARGUMENTS
  SetDetailsPrint listonly
  nsExec::ExecToLog /OEM '"$INSTDIR\runtime\python.exe" -m dsh_gauge_setup ${ARGUMENTS}'
  Pop $0
  SetDetailsPrint none
!macroend

; Explorer reads PATH again, and hands it to the terminals that are opened from now on.
!macro AnnounceNewPath
  SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=1000
!macroend

; Deletes $Path. A virus scanner or a process that is ending may hold it for a moment.
!macro DeletePatiently
  StrCpy $3 0
  ${Do}
    Delete $Path
    ${IfNot} ${FileExists} $Path
      ${Break}
    ${EndIf}
    Sleep 200
    IntOp $3 $3 + 1
    ${If} $3 >= ${TRIES_TO_DELETE}
    ${AndIf} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "$(in_use)" /SD IDCANCEL IDCANCEL`
      SetDetailsPrint both
      Abort "$(in_use)"
    ${EndIf}
  ${Loop}
!macroend

; Removes only what was installed. A folder goes only if that leaves it empty.
!macro RemoveListedFiles
  !insertmacro Announce "$(removing)"
  FileOpen $1 "$INSTDIR\${FILE_LIST}" r
  ${Do}
    ClearErrors
    FileReadUTF16LE $1 $2
    ${If} ${Errors}
      ${Break}
    ${EndIf}
    StrCpy $Path "$INSTDIR\$2" -2 ; The line's end is cut off.
    StrCpy $2 $Path 1 -1
    ${If} $2 == "\"
      RMDir $Path
    ${Else}
      !insertmacro DeletePatiently
    ${EndIf}
  ${Loop}
  FileClose $1
!macroend
