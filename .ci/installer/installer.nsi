; The installer and the uninstaller. build.py defines VERSION, WORK, OUTPUT and KIB.

Target amd64-unicode
SetCompressor /SOLID lzma
SetCompressorDictSize 64
RequestExecutionLevel user
ManifestDPIAware true
ManifestSupportedOS all
AllowSkipFiles off

!include FileFunc.nsh
!include LogicLib.nsh
!include MUI2.nsh
!include WinVer.nsh

!define ENTRY "Software\Microsoft\Windows\CurrentVersion\Uninstall\dsh-gauge"
!define FILE_LIST "dsh-gauge-files.txt"
!define ICON "runtime\dsh-gauge.ico"
!define APP_PROGRAM "$INSTDIR\runtime\pythonw.exe"
!define APP_ARGUMENTS "-P -m dsh_gauge.tray"
!define STOPPED_APPS "$PLUGINSDIR\stopped-apps.json"

Name "dsh-gauge"
OutFile "${OUTPUT}"
InstallDir "$LOCALAPPDATA\Programs\dsh-gauge"
BrandingText "dsh-gauge ${VERSION}"
VIProductVersion "${VERSION}.0"
VIAddVersionKey /LANG=0 ProductName "dsh-gauge"
VIAddVersionKey /LANG=0 FileDescription "dsh-gauge"
VIAddVersionKey /LANG=0 FileVersion "${VERSION}"
VIAddVersionKey /LANG=0 LegalCopyright "MIT"

Var Path ; The file or folder that a sentence names.
Var IsUpgrade
Var WelcomeTitle
Var WelcomeText
Var Data ; "keep" or "purge".
Var PurgeBox

!define MUI_ICON "${WORK}/installed/runtime/dsh-gauge.ico"
!define MUI_UNICON "${MUI_ICON}"
!define MUI_WELCOMEFINISHPAGE_BITMAP "${WORK}/side.bmp"
!define MUI_HEADERIMAGE
!define MUI_HEADERIMAGE_RIGHT
!define MUI_HEADERIMAGE_BITMAP "${WORK}/header.bmp"

!define MUI_WELCOMEPAGE_TITLE "$WelcomeTitle"
!define MUI_WELCOMEPAGE_TEXT "$(purpose)$\r$\n$\r$\n$WelcomeText"
!define MUI_PAGE_CUSTOMFUNCTION_PRE ChooseWelcome
!insertmacro MUI_PAGE_WELCOME

!define MUI_DIRECTORYPAGE_TEXT_TOP "$(folder)"
!define MUI_PAGE_CUSTOMFUNCTION_PRE SkipInUpgrade
!define MUI_PAGE_CUSTOMFUNCTION_LEAVE RequireWritableFolder
!insertmacro MUI_PAGE_DIRECTORY

!insertmacro MUI_PAGE_INSTFILES

!define MUI_FINISHPAGE_TITLE "$(finish_title)"
!define MUI_FINISHPAGE_TEXT "$(finish)"
!define MUI_FINISHPAGE_TEXT_LARGE
!define MUI_FINISHPAGE_NOREBOOTSUPPORT
!define MUI_FINISHPAGE_RUN
!define MUI_FINISHPAGE_RUN_TEXT "$(start)"
!define MUI_FINISHPAGE_RUN_FUNCTION StartApp
!define MUI_PAGE_CUSTOMFUNCTION_SHOW HideStartIfRunning
!insertmacro MUI_PAGE_FINISH

UninstPage custom un.ShowQuestion un.ReadAnswer
!insertmacro MUI_UNPAGE_INSTFILES

; Windows picks the language, and the first is for all others.
!insertmacro MUI_LANGUAGE English
!insertmacro MUI_LANGUAGE SimpChinese
!include "${WORK}/sentences.nsh"
!include steps.nsh

Function .onInit
  ${IfNot} ${AtLeastWin10}
    !insertmacro GiveUp "$(old_windows)"
  ${EndIf}
  !insertmacro RequireOnlySetup
  InitPluginsDir
  ; An upgrade stays in its folder, which the start at login and the plugin point to.
  ReadRegStr $0 HKCU "${ENTRY}" InstallLocation
  ${If} $0 != ""
  ${AndIf} ${FileExists} "$0\${FILE_LIST}"
    StrCpy $INSTDIR $0
    StrCpy $IsUpgrade yes
  ${EndIf}
FunctionEnd

Function ChooseWelcome
  ${If} $IsUpgrade == yes
    StrCpy $WelcomeTitle "$(upgrade_title)"
    StrCpy $WelcomeText "$(upgrade)"
    GetDlgItem $0 $HWNDPARENT 1
    SendMessage $0 ${WM_SETTEXT} 0 "STR:$(^InstallBtn)"
  ${Else}
    StrCpy $WelcomeTitle "$(welcome_title)"
    StrCpy $WelcomeText "$(welcome)"
  ${EndIf}
FunctionEnd

Function SkipInUpgrade
  ${If} $IsUpgrade == yes
    Abort
  ${EndIf}
FunctionEnd

Function RequireWritableFolder
  ClearErrors
  CreateDirectory $INSTDIR
  GetTempFileName $0 $INSTDIR
  ${If} ${Errors}
    StrCpy $Path $INSTDIR
    !insertmacro GiveUp "$(unwritable)"
  ${EndIf}
  Delete $0
FunctionEnd

; Our files must not replace the user's, so a folder that holds others gets a new one inside it.
Function AvoidFilesOfOthers
  ${DoUntil} ${FileExists} "$INSTDIR\${FILE_LIST}"
    ${DirState} $INSTDIR $0
    ${If} $0 != 1
      ${Break}
    ${EndIf}
    ${GetFileName} $INSTDIR $0
    ; An earlier uninstall has left the user's own files here, and none is in our way.
    ${If} $0 == "dsh-gauge"
    ${AndIfNot} ${FileExists} "$INSTDIR\bin"
    ${AndIfNot} ${FileExists} "$INSTDIR\runtime"
    ${AndIfNot} ${FileExists} "$INSTDIR\licenses"
    ${AndIfNot} ${FileExists} "$INSTDIR\uninstall.exe"
      ${Break}
    ${EndIf}
    StrCpy $INSTDIR "$INSTDIR\dsh-gauge"
  ${Loop}
FunctionEnd

Function Register
  WriteRegStr HKCU "${ENTRY}" DisplayName "dsh-gauge"
  WriteRegStr HKCU "${ENTRY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${ENTRY}" DisplayIcon "$INSTDIR\${ICON}"
  WriteRegStr HKCU "${ENTRY}" Publisher "dsh-gauge"
  WriteRegStr HKCU "${ENTRY}" InstallLocation $INSTDIR
  WriteRegStr HKCU "${ENTRY}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegStr HKCU "${ENTRY}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
  WriteRegDWORD HKCU "${ENTRY}" EstimatedSize ${KIB}
  WriteRegDWORD HKCU "${ENTRY}" NoModify 1
  WriteRegDWORD HKCU "${ENTRY}" NoRepair 1
FunctionEnd

Section
  SetDetailsPrint none
  Call AvoidFilesOfOthers
  Call RequireWritableFolder
  ${If} ${FileExists} "$INSTDIR\${FILE_LIST}"
    !insertmacro Announce "$(stopping)"
    !insertmacro RunStep 'stop "${STOPPED_APPS}"'
    !insertmacro RemoveListedFiles
  ${EndIf}

  ; These come first, so that an install that is cut short can be removed or repeated.
  !insertmacro Announce "$(copying)"
  SetOutPath $INSTDIR
  File "${WORK}/${FILE_LIST}"
  WriteUninstaller "$INSTDIR\uninstall.exe"
  Call Register
  File /r /x pythonw.exe /x dsh-gauge.exe "${WORK}/installed/*"
  ; These come last, so that no Harness or script can start half an app.
  SetOutPath "$INSTDIR\runtime"
  File "${WORK}/installed/runtime/pythonw.exe"
  SetOutPath "$INSTDIR\bin"
  File "${WORK}/installed/bin/dsh-gauge.exe"

  ; The shortcut and the app start in the user's folder, since a folder that a process is in cannot be removed.
  SetOutPath $PROFILE
  CreateShortcut "$SMPROGRAMS\dsh-gauge.lnk" "${APP_PROGRAM}" "${APP_ARGUMENTS}" "$INSTDIR\${ICON}"
  !insertmacro RunStep "add-to-path"
  ${If} $0 != 0
    StrCpy $Path "$INSTDIR\bin\dsh-gauge.exe"
    MessageBox MB_ICONEXCLAMATION "$(no_path)" /SD IDOK
  ${EndIf}
  !insertmacro AnnounceNewPath
  ${If} ${FileExists} "${STOPPED_APPS}"
    !insertmacro Announce "$(restarting)"
    !insertmacro RunStep 'restart "${STOPPED_APPS}"'
  ${EndIf}
SectionEnd

Function HideStartIfRunning
  ${If} ${FileExists} "${STOPPED_APPS}"
    ${NSD_Uncheck} $mui.FinishPage.Run
    ShowWindow $mui.FinishPage.Run ${SW_HIDE}
  ${EndIf}
FunctionEnd

Function StartApp
  Exec '"${APP_PROGRAM}" ${APP_ARGUMENTS}'
FunctionEnd

Function un.onInit
  !insertmacro RequireOnlySetup
  ClearErrors
  ${GetParameters} $0
  ${GetOptions} $0 "/PURGE" $1
  ${If} ${Errors}
    StrCpy $Data keep
  ${Else}
    StrCpy $Data purge
  ${EndIf}
FunctionEnd

Function un.ShowQuestion
  !insertmacro MUI_HEADER_TEXT "$(uninstall_title)" "$INSTDIR"
  nsDialogs::Create 1018
  Pop $0
  ${NSD_CreateLabel} 0 0 100% 36u "$(uninstall)"
  Pop $0
  ${NSD_CreateCheckbox} 0 44u 100% 12u "$(purge)"
  Pop $PurgeBox
  ${If} $Data == purge
    ${NSD_Check} $PurgeBox
  ${EndIf}
  nsDialogs::Show
FunctionEnd

Function un.ReadAnswer
  ${NSD_GetState} $PurgeBox $0
  ${If} $0 == ${BST_CHECKED}
    StrCpy $Data purge
  ${Else}
    StrCpy $Data keep
  ${EndIf}
FunctionEnd

Section Uninstall
  SetDetailsView show
  SetDetailsPrint none
  SetOutPath $PROFILE
  !insertmacro Announce "$(stopping)"
  !insertmacro RunStep "uninstall $Data"
  ${If} $0 != 0
    MessageBox MB_ICONEXCLAMATION "$(leftovers)" /SD IDOK
    SetErrorLevel 1
  ${EndIf}
  !insertmacro AnnounceNewPath
  !insertmacro RemoveListedFiles
  Delete "$INSTDIR\${FILE_LIST}"
  Delete "$INSTDIR\uninstall.exe"
  RMDir $INSTDIR
  Delete "$SMPROGRAMS\dsh-gauge.lnk"
  DeleteRegKey HKCU "${ENTRY}"
  SetDetailsPrint both
SectionEnd
